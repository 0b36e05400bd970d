// Numbers and lists as they are written. The digits follow the report's tables.
function number(value, digits) {
  if (Math.abs(value) >= 1e7) return value.toExponential(2);
  // A place such as 14.25 is an exact tie, which Python rounds to the even digit and toFixed does not.
  const isTie = Math.abs(value * 2 ** (digits + 1)) % 2 === 1;
  const rounded = isTie ? (2 * Math.round((value * 10 ** digits) / 2)) / 10 ** digits : value;
  return Number(rounded.toFixed(digits)).toFixed(digits);
}

// Never 0 unless it is, since that would claim a certainty which is only rounding.
function spread(half, digits) {
  if (half === null) return "";
  const text = number(half > 1e-12 ? Math.max(half, 10 ** -digits) : 0, digits);
  return digits >= 3 ? text.replace(/^0\./, ".") : text;
}

function duration(seconds) {
  const brief = (value) => (value < 10 ? Number(value.toPrecision(2)) : Math.round(value));
  if (seconds < 0.01) return `${Number((1000 * seconds).toPrecision(1))}\u00a0ms`;
  if (seconds < 60) return `${brief(seconds)}\u00a0s`;
  return seconds < 3600 ? `${brief(seconds / 60)}\u00a0min` : `${brief(seconds / 3600)}\u00a0h`;
}

function counted(count, one, many = `${one}s`) {
  return `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
}

// "a, b and c", as a list of parts, which may be text or elements.
function joined(items, most = Infinity, last = "and") {
  const kept = items.length > most ? [...items.slice(0, most - 1), `${items.length - most + 1} more`] : items;
  return kept.flatMap((item, index) => {
    if (index === 0) return [item];
    return [index === kept.length - 1 ? ` ${last} ` : ", ", item];
  });
}

const listed = (names, most) => joined(names, most).join("");
const namesOf = (things) => things.map((thing) => thing.name);

function rankText([best, worst]) {
  return unique([best, worst].map((end) => Number(number(end, 1)))).join("–");
}

function languageName(code) {
  if (!code) return "not stated";
  try {
    return new Intl.DisplayNames("en", { type: "language" }).of(code);
  } catch {
    return code;
  }
}

function corpusFacts(corpus) {
  const length = corpus.words === null ? null : `~${counted(corpus.words, "word")} kept`;
  return [counted(corpus.documents, "text"), length, corpus.language && languageName(corpus.language)]
    .filter(Boolean)
    .join(" · ");
}

// A score may be taken on another corpus than the one that the model was trained on.
function corpusLabel({ corpus, measure }) {
  return measure.target ? `${corpus.name} → ${measure.target}` : corpus.name;
}

// What some columns cover, as "4 tasks on 6 corpora".
function scopeOf(columns) {
  const measures = unique(columns.map((column) => column.measure));
  const tasks = unique(measures.map((measure) => measure.task));
  const corpora = unique(columns.map((column) => column.corpus));
  const what =
    measures.length <= 2
      ? listed(measures.map((measure) => measure.title))
      : `${counted(tasks.length, "task")}${tasks.length > 1 ? " together" : ""}`;
  const on = measures.every((measure) => measure.target) ? "after training on" : "on";
  return `${what} ${on} ${corpora.length <= 3 ? listed(namesOf(corpora)) : `${corpora.length} corpora`}`;
}
