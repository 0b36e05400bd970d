// The answers above the table: who is first, where, and how surely.
const QUICK = 10; // A quick model takes at most a tenth of the first one's time.
const COST_ALONE =
  "This order is by one cost alone, in which a model that learns nothing wins. " +
  "For the best model that you can afford, choose another task, and a time to train and embed.";

const leadingNames = ({ open }) =>
  joined(
    open.map((row) => modelLink(row.model)),
    3,
    "or",
  );

// In a few words.
function surenessOf(lead) {
  const limits = listed(limitsOf(lead));
  const words = {
    sure: limits ? `ahead, but ${limits}` : "ahead beyond the noise",
    split: "one by place, one by mean score",
    open: "too close to call",
    untested: "not tested for this choice",
    alone: "the only one with a rank",
  };
  const above = aboveAll(lead).at(-1) ?? "";
  return words[lead.sureness] + (above && `; all score worse than ${above}`);
}

// In a sentence or two.
function evidenceFor(lead) {
  const { columns, standings, rows, first, byMean, open, sureness } = lead;
  const scope = `in ${scopeOf(columns)}`;
  const isEveryone = rows.length === standings.rows.length;
  const other = isEveryone ? "other model" : "other chosen model";
  if (sureness === "alone") return `No ${other} has a rank ${scope}.`;
  if (sureness === "split") {
    return `${first.model.name} has the best place ${scope}, and ${byMean.model.name} the best mean score. See which leads on the corpora most like yours.`;
  }
  if (sureness === "untested") {
    const rivals = rows.map((row) => row.model);
    const unbeaten = columns.filter((column) => rankIn(column, first.model, rivals)[0] === 1);
    return (
      `${first.model.name} is first by place ${scope}. The order is not tested for this choice; ` +
      `in ${unbeaten.length} of its ${columns.length} scores, no ${other} is significantly better than ${first.model.name}.`
    );
  }
  if (sureness === "open") {
    const shares = open.slice(0, 3).map((row) => `${row.model.name} in ${Math.round(100 * row.first)}%`);
    const why = lead.hasShares
      ? `When seeds and test sets are resampled, first place goes to ${listed(shares)}.`
      : `${first.model.name} is not shown to be ahead of ${listed(
          open.slice(1).map((row) => row.model.name),
          5,
        )}.`;
    return `Too close to call ${scope}. ${why}`;
  }
  const limits = listed(limitsOf(lead));
  const unranked = namesOf(lead.unranked);
  const rival = unranked.length ? `${other} with a rank` : other;
  const how =
    columns.length === 1
      ? `It is significantly ahead of each ${other} ${scope}`
      : `It is first ${scope}, and stays ahead of each ${rival} when seeds and test sets are resampled`;
  const leftOut = unranked.length ? ` Left out for lack of scores: ${listed(unranked, 8)}.` : "";
  return (limits ? `${how}, but ${limits}.` : `${how}.`) + leftOut;
}

function pace(model, { seconds, timeText, timedOn }) {
  if (seconds(model) === null) return null;
  const size = meanSize(timedOn);
  const rate = size > 0 && seconds(model) > 0 ? ` (${duration((1000 * seconds(model)) / size)} for 1,000 texts)` : "";
  return `Takes ${timeText(model)} a corpus${rate}.`;
}

function answer(label, lead, text, selection) {
  const about = lead.open.slice(0, lead.open.length > 3 ? 2 : 3).map(({ model }) => {
    const name = lead.open.length > 1 ? [html("b", {}, isolated(model.name)), " "] : null;
    return html("li", {}, name, [model.description, pace(model, selection)].filter(Boolean).join(" "));
  });
  const names = html("p", { class: "name" }, leadingNames(lead));
  return html("article", {}, html("h2", {}, label), names, html("p", { class: "why" }, text), html("ul", {}, about));
}

function alternative(label, own, best, selection) {
  const { model, rank } = own.first;
  const { isAveraged, rows } = own.standings;
  const address = addressOf({ tab: "compare", a: model.name, b: best.name });
  const text = `${model.name} has ${isAveraged ? "mean rank" : "rank"} ${rankText(rank)} of ${rows.length}. `;
  const compare = html("a", { class: "line", href: address }, `Compare with ${best.name}`);
  return answer(label, own, [text, compare], selection);
}

function answers(lead, selection) {
  const { view, seconds, admits } = selection;
  const { first, standings } = lead;
  const label = `First place${view.origin || view.budget ? " among the chosen models" : ""}`;
  const above = listed(aboveAll(lead));
  const caveat = above && ` Every ranked model has a worse mean score than ${above}.`;
  const cards = [answer(label, lead, evidenceFor(lead) + caveat, selection)];

  const origin = first.model.origin === "here" ? "pretrained" : "here";
  const time = seconds(first.model);
  // Being quick recommends no model from the lower half.
  const upperHalf = standings.rows.slice(0, Math.ceil(standings.rows.length / 2)).map((row) => row.model);
  const isQuick = (model) => time > 0 && upperHalf.includes(model) && (seconds(model) ?? Infinity) <= time / QUICK;
  const kinds = [
    [`First of ${origin === "here" ? "those trained here" : "the pretrained"}`, (model) => model.origin === origin],
    ["First in a tenth of the time", isQuick],
  ];
  const named = lead.open.map((row) => row.model);
  for (const [kind, test] of kinds) {
    const own = leadOver(lead.columns, (model) => admits(model) && test(model));
    if (!own || own.open.some((row) => named.includes(row.model))) continue;
    named.push(...own.open.map((row) => row.model));
    cards.push(alternative(kind, own, first.model, selection));
  }
  return cards;
}

// The ways to narrow the view, each as [label, changes]: by task, by length and by language.
function narrowings({ shown, counting }) {
  const measures = data.measures.filter(
    (measure) => !measure.isCost && shown.some((column) => column.measure === measure),
  );
  const byMeasure = measures.map((measure) => {
    const isAlone = measures.every((other) => other === measure || other.task !== measure.task);
    return [isAlone ? measure.task : measure.title, { task: [measure.task], metric: isAlone ? "" : measure.name }];
  });
  const byFacet = (facet, label) =>
    unique(counting.map((column) => column.corpus[facet]))
      .filter(Boolean)
      .map((value) => [label(value), { [facet]: value }]);
  const ways = [byMeasure, byFacet("length", (length) => `${length} documents`), byFacet("language", languageName)];
  return ways.filter((way) => way.length > 1).flat();
}

// Each is the answer of the view that it links to, where other models may fit the time.
function leadsWhere(selection) {
  const lines = narrowings(selection).flatMap(([label, changes]) => {
    const { counting, admits } = selectionOf({ ...selection.view, ...changes });
    const lead = leadOver(counting, admits);
    if (!lead) return [];
    const where = html("a", { class: "where", href: addressOf(changes) }, isolated(label));
    const names = html("span", { class: "name" }, leadingNames(lead));
    return [html("li", {}, where, " ", names, " ", html("small", {}, surenessOf(lead)))];
  });
  return lines.length ? [html("h2", {}, "Who is first where"), html("ul", { class: "leads" }, lines)] : null;
}

function findings(selection) {
  const { view, counting, standings, timedOn, admits } = selection;
  if (counting[0].measure.isCost) return html("p", { id: "findings", class: "empty" }, COST_ALONE);
  const lead = leadOver(counting, admits);
  const nothing = standings.rows.length
    ? "No ranked model fits these choices."
    : "No model has a comparable score in every column that counts. Choose one task or fewer corpora to get an order.";
  const mayOverrun = view.budget && lead?.rows.some((row) => isPartlyTimed(row.model, timedOn));
  return html(
    "div",
    { id: "findings" },
    lead ? html("div", { class: "answers" }, answers(lead, selection)) : html("p", { class: "empty" }, nothing),
    mayOverrun ? html("p", { class: "note warning" }, `A model may take longer than you chose. ${PARTLY_TIMED}`) : null,
    leadsWhere(selection),
  );
}
