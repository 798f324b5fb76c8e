// A Bokeh plot to pan and zoom, with labels that keep clear of each other. Map and Places share it.
"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const plural = (count, one, many) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// `points` have x, y and size. `describe` gives the lines of a point's tooltip, and `choose` gets the one clicked.
function Canvas(points, { describe, choose = () => {}, least = 0, first = points }) {
  const element = byId("plot"), tip = byId("tip"), layers = [];
  const across = new Bokeh.Range1d({ start: 0, end: 1 }), up = new Bokeh.Range1d({ start: 0, end: 1 });
  const wheel = new Bokeh.WheelZoomTool();
  const plot = Bokeh.Plotting.figure({
    x_range: across, y_range: up, tools: ["pan", wheel], toolbar_location: null, sizing_mode: "stretch_both",
    x_axis_type: null, y_axis_type: null, min_border: 0, lod_threshold: null,
    background_fill_color: null, border_fill_color: null, outline_line_color: null,
  });
  plot.toolbar.active_scroll = wheel;

  const scale = () => (across.end - across.start) / element.clientWidth;
  const centre = () => [(across.start + across.end) / 2, (up.start + up.end) / 2];
  const onScreen = ({ x, y }, unit = scale()) => [(x - across.start) / unit, (up.end - y) / unit];

  function look(x, y, unit) {
    const width = (unit * element.clientWidth) / 2, height = (unit * element.clientHeight) / 2;
    across.setv({ start: x - width, end: x + width });
    up.setv({ start: y - height, end: y + height });
  }

  function fit(some = points, smallest = least) {
    const [[left, right], [low, high]] = ["x", "y"].map((axis) => [Math.min, Math.max].map((end) => end(...some.map((p) => p[axis]))));
    const room = (extent, pixels) => Math.max(extent, smallest, 1e-6) / Math.max(pixels - 100, 60);
    look((left + right) / 2, (low + high) / 2, Math.max(room(right - left, element.clientWidth), room(high - low, element.clientHeight)));
  }

  // A glyph whose columns are the fields of the rows that `rows` gives at each draw.
  function layer(glyph, fields, rows, style = () => ({})) {
    const columns = (found) => Object.fromEntries(fields.map((field) => [field, found.map((row) => row[field])]));
    const source = new Bokeh.ColumnDataSource({ data: columns([]) });
    const renderer = plot[glyph]({ source, ...Object.fromEntries(fields.map((field) => [field, { field }])) });
    const draw = () => {
      renderer.glyph.setv(style());
      source.data = columns(rows());
    };
    layers.push(draw);
    return draw;
  }

  // Earlier labels win. Each takes the first of its `lifts`, in pixels above its point, at which there is room.
  function labels(rows, style) {
    const clear = () => {
      const taken = [], unit = scale(), width = element.clientWidth, height = element.clientHeight;
      return rows().flatMap((row) => {
        let [x, y] = onScreen(row, unit);
        if (taken.length > 32 || x < 0 || y < 0 || x > width || y > height) return [];
        const half = 3.7 * row.text.length + 8, inward = Math.min(Math.max(x, half), width - half) - x;
        x += inward;
        const collides = (top) => taken.some(([a, b, other]) => Math.abs(a - x) < half + other && Math.abs(b - top) < 24);
        const lift = row.lifts.find((lift) => y - lift > 10 && y - lift < height - 10 && !collides(y - lift));
        if (lift === undefined) return [];
        taken.push([x, y - lift, half]);
        return [{ ...row, x_offset: inward, y_offset: -lift }];
      });
    };
    const font = { text_font: getComputedStyle(document.body).fontFamily, text_align: "center", text_baseline: "middle" };
    const draw = layer("text", ["x", "y", "text", "x_offset", "y_offset", "text_color"], clear, () => {
      const { text_font, ...rest } = { ...font, text_font_size: "12px", ...style() };
      return { ...rest, text_font: { value: text_font } };
    });
    let frame;
    for (const range of [across, up]) range.change.connect(() => {
      cancelAnimationFrame(frame);
      frame = requestAnimationFrame(draw);
    });
  }

  function pointAt(event) {
    const box = element.getBoundingClientRect(), x = event.clientX - box.left, y = event.clientY - box.top, unit = scale();
    let best, nearest = Infinity;
    for (const point of points) {
      const [a, b] = onScreen(point, unit), distance = Math.hypot(a - x, b - y);
      if (!point.dimmed && distance < nearest && distance < point.size / 2 + 10) [best, nearest] = [point, distance];
    }
    tip.hidden = !best;
    if (best) {
      const [title, detail] = describe(best);
      tip.replaceChildren(make("b", { dir: "auto" }, title), make("small", {}, detail));
      tip.style.left = `${Math.max(0, Math.min(x + 14, box.width - tip.offsetWidth - 4))}px`;
      tip.style.top = `${y + 14 + tip.offsetHeight < box.height ? y + 14 : y - 14 - tip.offsetHeight}px`;
    }
    return best;
  }

  let pressed;
  element.addEventListener("pointerdown", (event) => (pressed = event), true);
  element.addEventListener("pointermove", (event) => (event.buttons ? (tip.hidden = true) : pointAt(event)), true);
  element.addEventListener("pointerleave", (event) => (tip.hidden ||= event.pointerType === "mouse"));
  element.addEventListener("pointerup", (event) => {
    if (pressed && Math.hypot(event.clientX - pressed.clientX, event.clientY - pressed.clientY) < 6) choose(pointAt(event));
  }, true);
  byId("zoom-in").onclick = () => look(...centre(), scale() / 1.6);
  byId("zoom-out").onclick = () => look(...centre(), scale() * 1.6);
  byId("zoom-all").onclick = () => fit();

  const draw = () => layers.forEach((layer) => layer());
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);

  async function show() {
    fit(first);
    draw();
    await Bokeh.Plotting.show(plot, element);
    new ResizeObserver(() => look(...centre(), scale())).observe(element);
    element.dataset.drawn = points.length;
  }

  return { layer, labels, draw, fit, show, reveal: (point) => look(point.x, point.y, scale()) };
}
