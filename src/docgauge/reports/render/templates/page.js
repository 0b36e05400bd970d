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

// The stored outcome for A against B, or why there is none. `winner` is 0 for A, 1 for B, or a verdict in words.
function outcome(column, a, b) {
  const turned = !(`${a},${b}` in column.tests), stored = column.tests[turned ? `${b},${a}` : `${a},${b}`];
  if (!Array.isArray(stored)) return stored ?? "needs a score from both";
  const [value, half, digits, unit, level, p, winner, remark] = stored, decided = typeof winner === "number";
  return { value: turned ? -value : value, half, digits, unit, level, p, decided, winner: decided && turned ? 1 - winner : winner, remark };
}

function differenceRow(column, a, b) {
  const test = outcome(column, a, b);
  const scores = [a, b].map((model) => html("td", { class: "n wide" }, column.scores[model] ?? ""));
  const row = html("tr", {}, html("th", { scope: "row" }, column.heading), ...scores);
  if (typeof test === "string") {
    row.append(html("td", { colspan: 5, class: "muted" }, test));
    return row;
  }
  const { value, half, digits, unit } = test, spread = half ? Math.max(half, 10 ** -digits) : 0;
  const verdict = test.decided ? html(column.isCost ? "span" : "b", {}, data.models[[a, b][test.winner]]) : html("span", { class: "muted" }, test.winner);
  row.append(
    html("td", { class: "n" }, (value < 0 ? "−" : "+") + Math.abs(value).toFixed(digits) + unit, html("small", {}, ` ±${spread.toFixed(digits)}${unit}`)),
    html("td", { class: "wide interval" }, intervalBar(column.higherIsBetter ? value : -value, half, test.decided)),
    html("td", { class: "n wide muted" }, test.level),
    html("td", { class: "n wide" }, test.p),
    html("td", {}, verdict, html("small", {}, test.remark && ` ${test.remark}`)),
  );
  return row;
}

function tally(columns, a, b) {
  if (a === b) return "Choose two different models.";
  const tests = columns.filter((column) => column.dataset !== null && !column.isCost).map((column) => outcome(column, a, b));
  const count = (winner) => tests.filter((test) => test.winner === winner).length;
  if (!tests.length) return "Cost counts as no win.";
  return `${data.models[a]} is significantly better in ${count(0)}, ${data.models[b]} in ${count(1)}; undecided in ${count("undecided")}.`;
}

function compare() {
  if (!byId("compare")) return;
  const [a, b] = ["first", "second"].map((id) => Number(byId(id).value));
  const dataset = chosen("dataset"), task = chosen("task"), rows = [];
  const shown = (column) => (!dataset || column.dataset === dataset) && (task ? column.task === task : column.leading);
  const columns = a === b ? [] : data.comparisons.filter(shown).sort((x, y) => x.isCost - y.isCost);
  let last = dataset;
  for (const column of columns) {
    const group = column.isCost ? "Cost, which counts as no win" : column.dataset ?? "Pooled over the datasets";
    if (group !== last) rows.push(html("tr", { class: "group" }, html("th", { scope: "rowgroup" }, group), html("td", { colspan: 7 })));
    last = group;
    rows.push(differenceRow(column.isCost && !dataset ? { ...column, heading: `${column.heading}, ${column.dataset}` } : column, a, b));
  }
  byId("differences").replaceChildren(...rows);
  byId("tally").textContent = tally(columns, a, b);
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
