// Who is first over some columns, and how surely. It only reads Python's verdicts and ranges of ranks.
//   open      the first by place, and those that it is not shown to be ahead of
//   unranked  the models that compete in only some of the columns, over which the first has no win
//   sureness  "sure"; "open" if others may be first; "split" if another has the best mean score;
//             "untested" if no test is stored; "alone" if there is no rival
function leadOver(columns, admits) {
  const standings = standingsOver(columns);
  const rows = standings.rows.filter((row) => admits(row.model));
  if (!rows.length) return null;
  const [first, ...others] = rows;
  const close = challengers(standings, first, others);
  const open = [first, ...others.filter((row) => row.place === first.place || close.includes(row))];
  let sureness = open.length > 1 ? "open" : "sure";
  const byMean = bestMean(columns, rows) ?? first;
  if (sureness === "sure" && byMean !== first) sureness = "split";
  if (standings.isAveraged) sureness = "untested";
  if (!others.length) sureness = "alone";
  const named = unique([first, byMean, ...open]);
  // The share of resamples in which a model is first counts the hidden models too.
  const hasShares =
    sureness === "open" && rows.length === standings.rows.length && named.every((row) => row.first != null);
  if (hasShares) named.sort((a, b) => b.first - a.first);
  const entered = (model) => columns.filter((column) => competes(cellOf(column, model))).length;
  const unranked = data.models.filter((model) => admits(model) && entered(model) && entered(model) < columns.length);
  return { columns, standings, rows, first, byMean, open: named, unranked, hasShares, sureness };
}

function challengers({ columns, rows, isAveraged }, first, others) {
  if (isAveraged) return [];
  if (columns.length === 1)
    return others.filter((row) => outcome(columns[0], first.model, row.model).winner !== first.model);
  const unbeaten = others.filter((row) => row.rank[0] === 1);
  const isEveryone = others.length === rows.length - 1;
  return isEveryone && unbeaten.length ? unbeaten : others.filter((row) => row.rank[0] <= first.rank[1]);
}

// The order goes by positions, so in one measure over several corpora the best mean may be another model's.
function bestMean(columns, rows) {
  const { measure } = columns[0];
  if (columns.some((column) => column.measure !== measure)) return null;
  const gain = (row) =>
    (measure.higherIsBetter ? 1 : -1) * mean(columns.map((column) => cellOf(column, row.model).value));
  return rows.reduce((found, row) => (gain(row) > gain(found) ? row : found));
}

// What the tests cannot see.
function limitsOf({ columns, rows }) {
  const isInexact = columns.some((column) => rows.some((row) => cellOf(column, row.model).sign));
  return [
    columns.some((column) => column.hasOneSeed) && "some scores rest on one seed",
    isInexact && "some scores are bounds or estimates",
  ].filter(Boolean);
}

// In one measure: the supervised references and yardsticks whose mean is better than every ranked model's.
function aboveAll({ columns, standings }) {
  const { measure } = columns[0];
  if (columns.some((column) => column.measure !== measure)) return [];
  // NaN where a value is missing, which is then above nothing.
  const gain = (valueIn) => (measure.higherIsBetter ? 1 : -1) * mean(columns.map(valueIn));
  const gainOf = (model) => gain((column) => cellOf(column, model).value);
  const top = Math.max(...standings.rows.map((row) => gainOf(row.model)));
  const references = data.models.filter((model) => model.isReference && gainOf(model) > top);
  const isAbove = (label) => gain((column) => column.yardsticks.find((each) => each.label === label)?.value) > top;
  const yardsticks = columns[0].yardsticks.map((each) => each.label).filter(isAbove);
  return [...references.map((model) => `the supervised ${model.name}`), ...yardsticks];
}
