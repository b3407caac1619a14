// The moment on the screen as a file, drawn by the code that draws the screen.

import { h } from "../common/dom.js";
import { barEnds } from "../pitch/heat.js";
import { FOOT, Pitch, shortened, textWidth } from "../pitch/pitch.js";
import { SvgContext } from "./svg.js";

const WIDTH = 1000;
const SHARPNESS = 1.8; // pixels of a PNG for each of WIDTH
const [EDGE, LINE, BAR] = [20, 22, 180];

function rampImage(ramp) {
  const canvas = h("canvas", { width: 256, height: 1 });
  const context = canvas.getContext("2d");
  const gradient = context.createLinearGradient(0, 0, 256, 0);
  ramp.forEach((colour, at) => gradient.addColorStop(at / (ramp.length - 1), colour));
  Object.assign(context, { fillStyle: gradient }).fillRect(0, 0, 256, 1);
  return canvas;
}

/** Gives each key its column in pixels and its line. */
function wrapped(keys) {
  let [x, line] = [EDGE, 0];
  return keys.map((key) => {
    const width = 34 + textWidth(key.label, 13, "normal");
    if (x + width > WIDTH - EDGE) [x, line] = [EDGE, line + 1];
    x += width;
    return { ...key, x: x - width, line };
  });
}

/** `shown` is what the screen shows: `frame`, the pitch's `marks`, `keys`, `scale` and `ceiling`. */
export async function picture(context, { frame, marks, keys, scale, ceiling }, title, captions, format) {
  const [pitch, { ink, lines }] = [new Pitch(context), context.legend];
  const top = 52 + LINE * captions.length;
  const tall = Math.round(Math.min(((WIDTH - 2 * EDGE) * pitch.reach[1]) / pitch.reach[0], 0.66 * WIDTH)) + FOOT;
  const placed = wrapped(keys);
  const barLine = placed.at(-1).line + 1;
  const height = top + tall + LINE * (barLine + Boolean(scale)) + EDGE;
  const canvas = h("canvas", { width: WIDTH * SHARPNESS, height: Math.floor(height * SHARPNESS) });
  const pen = format === "svg" ? new SvgContext(WIDTH, height) : canvas.getContext("2d");
  pen.scale?.(SHARPNESS, SHARPNESS);
  const clear = (from, to) => Object.assign(pen, { fillStyle: "white" }).fillRect(0, from, WIDTH, to - from);
  const write = (x, y, text, size, colour = ink, weight = "normal") => {
    pitch.text([x, y], shortened(text, WIDTH - EDGE - x, size, weight), colour, size, { weight, align: "left" });
    return x + textWidth(text, size, weight) + 8;
  };
  clear(0, height);
  pitch.drawOn(pen, [EDGE, top, WIDTH - 2 * EDGE, tall], frame, { ...marks, handles: false });
  clear(0, top);
  clear(top + tall, height);
  write(EDGE, 28, title, 21, ink, "bold");
  captions.forEach(({ text, bold }, line) => write(EDGE, 56 + LINE * line, text, 14, bold ? ink : lines, bold ? "bold" : "normal"));
  const lineAt = (line) => top + tall + LINE * (line + 0.7);
  for (const { x, line, symbol, colour, label } of placed) {
    write(x, lineAt(line), symbol, 15, colour);
    write(x + 19, lineAt(line), label, 13);
  }
  if (scale) {
    const [y, [low, high]] = [lineAt(barLine), barEnds(context.match, scale, ceiling)];
    const x = write(write(EDGE, y, `${scale.meaning}:`, 13, lines), y, low, 13);
    pen.drawImage(rampImage(scale.ramp), x, y - 6, BAR, 12);
    write(x + BAR + 8, y, high, 13);
  }
  return format === "svg" ? pen.toBlob() : new Promise((resolve) => canvas.toBlob(resolve));
}
