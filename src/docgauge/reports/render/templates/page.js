// Sorting, filtering and comparing.
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);
const chosen = (name) => document.querySelector(`input[name=${name}]:checked`)?.value ?? "";
let pinned = null;

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0], column = heading.cellIndex;
  const now = heading.getAttribute("aria-sort");
  const descending = now ? now === "ascending" : "descending" in heading.dataset;
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
  // Gaps and reference figures stay at the foot, whichever way the rest goes.
  const tier = (row) => (row.className === "reference" ? 2 : column && !("value" in row.cells[column].dataset) ? 1 : 0);
  const order = (a, b) => (column ? a.dataset.value - b.dataset.value : a.dataset.name.localeCompare(b.dataset.name));
  const sign = descending ? -1 : 1;
  body.append(...[...body.rows].sort((a, b) => tier(a) - tier(b) || sign * order(a.cells[column], b.cells[column]) || 0));
}

function intervalBar(gain, half, significant) {
  const at = (value) => 80 + (74 * value) / (Math.abs(gain) + half || 1);
  return svg(
    "svg", { viewBox: "0 0 160 14", "aria-hidden": true },
    svg("path", { d: "M80-8V22", stroke: "currentColor", opacity: 0.5 }),
    svg("g", significant ? { class: "shown" } : {},
      svg("path", { d: `M${at(gain - half)} 7H${at(gain + half)}`, stroke: "currentColor", "stroke-width": 2 }),
      svg("circle", { cx: at(gain), cy: 7, r: 3.5, fill: "currentColor" })),
  );
}

function differenceRow(column, a, b, wins) {
  const test = column.tests[a < b ? `${a},${b}` : `${b},${a}`];
  const scores = [a, b].map((model) => html("td", { class: "n wide" }, column.scores[model]));
  const row = html("tr", {}, html("th", { scope: "row" }, column.heading), ...scores);
  if (!Array.isArray(test)) {
    row.append(html("td", { colspan: 4, class: "muted" }, test ?? "needs a score from both"));
    return row;
  }
  const [stored, half, p, corrected] = test, value = a < b ? stored : -stored;
  const gain = column.higherIsBetter ? value : -value, winner = p < 0.05 ? (gain > 0 ? 0 : 1) : 2;
  const spread = half ? Math.max(half, 10 ** -column.decimals) : 0;
  wins[winner]++;
  row.append(
    html("td", { class: "n" }, (value < 0 ? "−" : "+") + Math.abs(value).toFixed(column.decimals), html("small", {}, ` ±${spread.toFixed(column.decimals)}`)),
    html("td", { class: "wide interval" }, intervalBar(gain, half, winner < 2)),
    html("td", { class: "n wide" }, (p < 0.001 ? "<0.001" : (Math.floor(p * 1000) / 1000).toFixed(3)) + (corrected ? "" : "°")),
    winner < 2 ? html("td", {}, html("b", {}, data.models[[a, b][winner]])) : html("td", { class: "muted" }, "undecided"),
  );
  return row;
}

function compare() {
  if (!byId("compare")) return;
  const [a, b] = ["first", "second"].map((id) => Number(byId(id).value));
  const dataset = chosen("dataset"), task = chosen("task"), wins = [0, 0, 0], rows = [];
  let last = dataset;
  for (const column of a === b ? [] : data.comparisons) {
    if ((dataset && column.dataset !== dataset) || (task ? column.task !== task : !column.leading)) continue;
    if (column.dataset !== last)
      rows.push(html("tr", { class: "group" }, html("th", { scope: "rowgroup" }, column.dataset), html("td", { colspan: 6 })));
    last = column.dataset;
    rows.push(differenceRow(column, a, b, wins));
  }
  byId("differences").replaceChildren(...rows);
  byId("tally").textContent = a === b ? "Choose two different models."
    : `${data.models[a]} is significantly better in ${wins[0]}, ${data.models[b]} in ${wins[1]}; undecided in ${wins[2]}.`;
}

function highlight(model) {
  for (const group of all("#plots [data-series]"))
    group.classList.toggle("dimmed", model !== null && group.dataset.series !== model);
}

function drawCharts() {
  if (!byId("charts")) return;
  const dataset = chosen("dataset"), holder = byId("plots");
  holder.replaceChildren();
  if (dataset) {
    const found = data.charts.filter((chart) => Object.hasOwn(chart.panels, dataset));
    const grid = holder.appendChild(html("div", { class: "plots large" }));
    drawPanels(grid, found.map((chart) => [`${chart.title}, ${dataset}`, chart, chart.panels[dataset], chart.caption]));
  } else {
    for (const chart of data.charts.filter((each) => each.kind !== "learning")) {
      const grid = html("div", { class: "plots" });
      holder.append(html("h3", {}, chart.title), html("p", { class: "note" }, chart.caption), grid);
      drawPanels(grid, Object.entries(chart.panels).map(([name, series]) => [name, chart, series]));
    }
  }
  highlight(pinned);
}

function showExhibits(card) {
  const blocks = all(".exhibits", card), wanted = chosen("dataset") || blocks[0]?.dataset.dataset;
  for (const block of blocks) {
    block.hidden = block.dataset.dataset !== wanted;
    if (block.hidden || !card.open) continue;
    const panels = data.curves[card.dataset.model][wanted].map(({ label, series }) =>
      [`${label} on ${wanted}`, { x_label: "Epoch", y_label: label }, [series]]);
    drawPanels(block.querySelector(".plots"), panels);
  }
}

function refresh() {
  const views = all(".view");
  for (const view of views) view.hidden = view.dataset.dataset !== chosen("dataset") || view.dataset.task !== chosen("task");
  byId("nothing").hidden = views.some((view) => !view.hidden);
  compare();
  drawCharts();
  all("[data-model]").forEach(showExhibits);
}

for (const button of all(".sortable button")) button.addEventListener("click", () => sortBy(button.parentNode));
for (const cell of all(".sortable tr:not(.reference) [data-name]")) cell.prepend(mark(cell.dataset.name));
for (const input of all(".choices input")) input.addEventListener("change", refresh);
for (const select of all(".pair select")) select.addEventListener("change", compare);
for (const card of all("[data-model]")) {
  card.querySelector("summary b").prepend(mark(data.models[card.dataset.model]));
  card.addEventListener("toggle", () => showExhibits(card));
}
const charted = new Set(data.charts.flatMap((chart) => Object.values(chart.panels).flat()).map((each) => each.model));
for (const model of data.models.filter((each) => charted.has(each))) {
  const button = html("button", { type: "button", "aria-pressed": false }, mark(model), model);
  button.addEventListener("mouseenter", () => highlight(model));
  button.addEventListener("mouseleave", () => highlight(pinned));
  button.addEventListener("click", () => {
    pinned = pinned === model ? null : model;
    for (const other of all("#legend button")) other.setAttribute("aria-pressed", other === button && pinned !== null);
    highlight(pinned);
  });
  byId("legend").append(button);
}
let drawnWidth = innerWidth;
addEventListener("resize", () => {
  if (innerWidth !== drawnWidth) refresh();
  drawnWidth = innerWidth;
});
refresh();
