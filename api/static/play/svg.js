// The part of a canvas's context that the pitch uses, writing SVG. One drawing then serves both formats.

const SVG = "http://www.w3.org/2000/svg";
const ANCHORS = { left: "start", center: "middle", right: "end" };

const numbers = (...values) => values.map((value) => +value.toFixed(2)).join(" ");

export class SvgContext {
  globalAlpha = 1;
  #document = document.implementation.createDocument(SVG, "svg");
  #dash = [];
  #path = "";

  constructor(width, height) {
    this.#set(this.#document.documentElement, { width, height, viewBox: numbers(0, 0, width, height) });
  }

  #set(node, attributes) {
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    return node;
  }

  #add(tag, attributes) {
    const node = this.#set(this.#document.createElementNS(SVG, tag), { ...attributes, opacity: this.globalAlpha });
    return this.#document.documentElement.appendChild(node);
  }

  beginPath() {
    this.#path = "";
  }

  lineTo(x, y) {
    this.#path += `${this.#path ? "L" : "M"}${numbers(x, y)}`;
  }

  closePath() {
    this.#path += "Z";
  }

  /** The pitch draws only whole circles. */
  arc(x, y, radius) {
    const half = (sign) => `A${numbers(radius, radius, 0, 1, 0, x + sign * radius, y)}`;
    this.#path += `M${numbers(x + radius, y)}${half(-1)}${half(1)}Z`;
  }

  roundRect(x, y, width, height, radius) {
    const corner = (dx, dy) => `a${numbers(radius, radius, 0, 0, 1, dx * radius, dy * radius)}`;
    const [across, down] = [width - 2 * radius, height - 2 * radius];
    this.#path += `M${numbers(x + radius, y)}h${across}${corner(1, 1)}v${down}${corner(-1, 1)}h${-across}${corner(-1, -1)}v${-down}${corner(1, -1)}Z`;
  }

  setLineDash(dash) {
    this.#dash = dash;
  }

  fill(rule = "nonzero") {
    this.#add("path", { d: this.#path, fill: this.fillStyle, "fill-rule": rule });
  }

  stroke() {
    const line = { "stroke-width": this.lineWidth, "stroke-linejoin": this.lineJoin, "stroke-dasharray": this.#dash.join(" ") || "none" };
    this.#add("path", { d: this.#path, fill: "none", stroke: this.strokeStyle, ...line });
  }

  fillRect(x, y, width, height) {
    this.#add("rect", { x, y, width, height, fill: this.fillStyle });
  }

  /** The text is centred on `y`, and its font is written as "WEIGHT SIZE FAMILY". */
  fillText(text, x, y) {
    const [weight, size, ...family] = this.font.split(" ");
    const font = { "font-weight": weight, "font-size": size, "font-family": family.join(" ") };
    const place = { x, y, dy: "0.33em", "text-anchor": ANCHORS[this.textAlign] };
    // XML cannot hold control characters.
    this.#add("text", { ...place, ...font, fill: this.fillStyle }).textContent = text.replace(/\p{Cc}/gu, " ");
  }

  drawImage(canvas, x, y, width, height) {
    this.#add("image", { href: canvas.toDataURL(), x, y, width, height, preserveAspectRatio: "none" });
  }

  toBlob() {
    return new Blob([new XMLSerializer().serializeToString(this.#document)], { type: "image/svg+xml" });
  }
}
