// A run's charts: V_frame over time for two timings, and V_scenario for every shift.

import { clock, fill, h, paint, percent } from "../common/dom.js";

const [LEFT, TOP, BOTTOM] = [34, 8, 20]; // pixels; the stylesheet insets the slider by LEFT

const figure = (caption, ...children) => h("figure", {}, h("figcaption", {}, caption), ...children);

function axes(context, legend, { toX, toY, top, start, end }) {
  Object.assign(context, { font: "11px system-ui, sans-serif", fillStyle: legend.lines, textAlign: "right" });
  for (const value of [0, top / 2, top]) {
    context.globalAlpha = 1;
    context.fillText(percent(value, 0), LEFT - 6, toY(value) + 4);
    context.globalAlpha = 0.2;
    context.fillRect(LEFT, toY(value), toX(end) - LEFT, 1);
  }
  Object.assign(context, { globalAlpha: 1, textAlign: "center" });
  for (let time = Math.ceil(start); time < end - 0.1; time++) context.fillText(clock(time, 0), toX(time), toY(0) + 15);
}

export function curveChart(legend, onSeek) {
  const canvas = h("canvas", { ariaHidden: "true" });
  const slider = h("input", { type: "range", step: "any", ariaLabel: "Time", oninput: () => onSeek(slider.valueAsNumber) });

  function draw(sides, now) {
    const { time } = sides[0].data;
    const [start, end] = [time[0], time.at(-1)];
    Object.assign(slider, { min: start, max: end, value: now, ariaValueText: clock(now) });
    const highest = Math.max(0.01, ...sides.flatMap(({ data }) => [...data.v_frame].filter(Number.isFinite)));
    const top = Math.ceil(highest * 10) / 10;
    paint(canvas, (context, width, height) => {
      const toX = (at) => LEFT + ((at - start) / (end - start)) * (width - LEFT);
      const toY = (value) => height - BOTTOM - (value / top) * (height - BOTTOM - TOP);
      axes(context, legend, { toX, toY, top, start, end });
      for (const { data, colour } of sides) {
        for (const [from, to, lineWidth, dash] of [[start, end, 1, [3, 3]], [data.start, data.end, 3, []]]) {
          context.beginPath();
          time.forEach((at, row) => at >= from && at <= to && context.lineTo(toX(at), toY(data.v_frame[row])));
          context.setLineDash(dash);
          Object.assign(context, { strokeStyle: colour, lineWidth, lineJoin: "round" }).stroke();
        }
      }
    });
  }

  const caption = [h("b", {}, "Control"), " of where a pass meets the run (V_frame). The line is solid during the run."];
  return { draw, node: figure(caption, h("div.chart", {}, canvas, slider)) };
}

export function shiftChart(onChoose) {
  const bars = h("div.shifts");
  const ends = h("div.row.spread.muted", {}, h("span", {}, "← Earlier"), h("span", {}, "Later →"));
  const node = figure([h("b", {}, "Control for each start"), " (V_scenario)"], bars, ends);
  node.show = (scenarios, chosen, name) => {
    const [top, focused] = [Math.max(...scenarios.map(({ value }) => value)) || 1, bars.contains(document.activeElement)];
    const button = ({ shift, value }) => {
      const [bar, title] = [h(shift ? "span" : "span.real"), `${name(shift)}: ${percent(value, 1)}`];
      bar.style.height = `${(100 * value) / top}%`;
      return h("button", { title, ariaLabel: title, ariaPressed: shift === chosen, onclick: () => onChoose(shift) }, bar);
    };
    fill(bars, scenarios.map(button));
    if (focused) bars.querySelector("[aria-pressed=true]").focus();
  };
  return node;
}
