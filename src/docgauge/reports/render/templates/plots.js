// Draws the charts as SVG. Names from the results only ever become text nodes.
const data = JSON.parse(document.getElementById("data").textContent);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// The outlines of matplotlib's markers, so that a model looks the same here as in the paper.
const SHAPES = {
  o: "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0", s: "M-3.6-3.6h7.2v7.2h-7.2z", D: "M0-5 5 0 0 5-5 0z",
  "^": "M0-4.6 4.6 4h-9.2z", v: "M0 4.6 4.6-4h-9.2z", "<": "M-4.6 0 4-4.6v9.2z", ">": "M4.6 0-4-4.6v9.2z",
  P: "M-1.6-4.8h3.2v3.2h3.2v3.2h-3.2v3.2h-3.2v-3.2h-3.2v-3.2h3.2z", p: "M0-4.8 4.6-1.5 2.8 4h-5.6L-4.6-1.5z",
  X: "M-2.3-4.6 0-2.3 2.3-4.6 4.6-2.3 2.3 0 4.6 2.3 2.3 4.6 0 2.3-2.3 4.6-4.6 2.3-2.3 0-4.6-2.3z",
};
const lookOf = (model) => data.looks[data.models.indexOf(model)];
const coloured = (model) => ({ class: "series", style: `--colour:${lookOf(model).colour}` });
const shape = (model, x, y, size, ...children) =>
  svg("path", { d: SHAPES[lookOf(model).marker], fill: "currentColor", transform: `translate(${x} ${y}) scale(${size})` }, ...children);
const mark = (model) =>
  svg("svg", { class: "mark", viewBox: "-5 -5 10 10", "aria-hidden": true }, svg("g", coloured(model), shape(model, 0, 0, 1)));
const brief = (value) => String(Number(value.toPrecision(4)));

function axis(values, logarithmic, from, to, whole = false) {
  const project = logarithmic ? Math.log10 : (value) => value;
  let low = project(Math.min(...values)), high = project(Math.max(...values));
  const margin = Math.max((high - low) * 0.06, logarithmic && high - low < 0.6 ? 0.3 : 0) || Math.abs(high) * 0.1 || 1;
  low -= margin, high += margin;
  const ticks = [];
  if (logarithmic) {
    for (let power = Math.floor(low); power <= high; power++)
      for (const step of high - low > 1.8 ? [1] : [1, 2, 5]) ticks.push(step * 10 ** power);
  } else {
    const unit = 10 ** Math.floor(Math.log10((high - low) / 5));
    const step = Math.max(whole ? 1 : 0, unit * [1, 2, 5, 10].find((each) => (high - low) / (each * unit) <= 6.5));
    for (let count = Math.ceil(low / step); count * step <= high; count++) ticks.push(count * step);
  }
  return {
    at: (value) => from + ((project(value) - low) / (high - low)) * (to - from),
    ticks: ticks.filter((tick) => project(tick) >= low && project(tick) <= high),
  };
}

// Names each point on whichever side is free, or leaves that to the legend.
function nameBeside(model, x, y, width, taken) {
  const length = model.length * 6.4;
  for (const [left, top] of [[x + 9, y], [x - 9 - length, y], [x + 6, y - 12], [x + 6, y + 12]]) {
    const clear = taken.every(([from, to, line]) => left > to || left + length < from || Math.abs(line - top) > 11);
    if (!clear || left < 50 || left + length > width) continue;
    taken.push([left, left + length, top]);
    return [svg("text", left < x ? { x: x - 9, y: top + 4, "text-anchor": "end" } : { x: left, y: top + 4 }, model)];
  }
  return [];
}

function plot(chart, all, width) {
  const height = Math.min(320, Math.max(210, width * 0.6)), left = 54, bottom = height - 36;
  const x = axis(all.flatMap((each) => each.x), chart.log_x, left, width - 6, true);
  const ends = all.flatMap((each) => each.y.flatMap((value) => [value - each.half_width, value + each.half_width]));
  const y = axis(ends, false, bottom, 8);
  const root = svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `${chart.y_label} against ${chart.x_label}` });
  for (const tick of x.ticks)
    root.append(
      svg("path", { class: "rule", d: `M${x.at(tick)} 8V${bottom}` }),
      svg("text", { x: x.at(tick), y: bottom + 14, "text-anchor": "middle" }, brief(tick)),
    );
  for (const tick of y.ticks)
    root.append(
      svg("path", { class: "rule", d: `M${left} ${y.at(tick)}H${width - 6}` }),
      svg("text", { x: left - 6, y: y.at(tick) + 4, "text-anchor": "end" }, brief(tick)),
    );
  root.append(
    svg("text", { x: (left + width) / 2, y: height - 5, "text-anchor": "middle" }, chart.x_label),
    svg("text", { transform: `translate(9 ${bottom / 2}) rotate(-90)`, "text-anchor": "middle" }, chart.y_label),
  );
  const taken = all.map((each) => [x.at(each.x[0]) - 5, x.at(each.x[0]) + 5, y.at(each.y[0])]);
  const groups = all.map((each) => {
    const points = each.x.map((value, index) => [x.at(value), y.at(each.y[index])]);
    const line = { fill: "none", stroke: "currentColor", "stroke-width": 1.6, "stroke-linejoin": "round" };
    const group = svg("g", { ...coloured(each.model), "data-series": each.model }, svg("title", {}, each.model));
    if (points.length > 1)
      group.append(svg("path", { ...line, d: `M${points.join("L")}`, "stroke-dasharray": lookOf(each.model).dashed ? "5 3" : "none" }));
    if (each.half_width)
      group.append(svg("path", { ...line, d: `M${points[0][0]} ${y.at(each.y[0] - each.half_width)}V${y.at(each.y[0] + each.half_width)}` }));
    for (const index of each.marked) {
      const hint = svg("title", {}, `${each.model}: ${brief(each.y[index])} at ${brief(each.x[index])}`);
      group.append(shape(each.model, ...points[index], each.marked.length > 1 ? 0.7 : 1.1, hint));
    }
    if (chart.kind === "time") group.append(...nameBeside(each.model, ...points[0], width, taken));
    return group;
  });
  // The best model is drawn last, on top.
  root.append(...groups.reverse());
  return root;
}

// Fills a grid with [title, chart, series, note] panels, each drawn at the width that the grid gives it.
function drawPanels(grid, panels) {
  grid.replaceChildren(...panels.map(([title]) => html("figure", {}, html("figcaption", {}, title))));
  const width = grid.firstChild?.firstChild.clientWidth || 320;
  panels.forEach(([, chart, series, note], index) =>
    grid.children[index].append(plot(chart, series, width), note ? html("p", { class: "note" }, note) : ""));
}
