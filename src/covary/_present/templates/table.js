// The table of pairs: sorted, searched, filtered, and shown a page at a time.

const PAGE = 20;
const figure = (text) => (text === undefined ? undefined : Number(text.replace("<", "")));
const collator = new Intl.Collator("en", { numeric: true });

const strengthCell = (pair) =>
  pair.strength && [pair.strength, html("i", { class: "meter", style: `--share:${pair.strength}` })];
const nameCell = (pair) =>
  html("button", { "aria-label": pair.names.join(" and ") }, thumbnail(pair), html("span", {}, breakable(pair.names[0])));

// `falls` marks the columns whose first click puts the largest on top.
const COLUMNS = [
  { heading: "x", key: (pair) => pair.names[0], show: nameCell },
  { heading: "y", key: (pair) => (data.target === null ? pair.names[1] : undefined), show: (pair) => breakable(pair.names[1]) },
  { heading: "lag", key: (pair) => pair.lag, number: true },
  { heading: "strength", key: (pair) => figure(pair.strength), show: strengthCell, falls: true },
  { heading: "shape", key: (pair) => pair.shape, show: (pair) => pair.shape && verdict(pair) },
  { heading: "adjusted p", key: (pair) => figure(pair.p), show: (pair) => pair.p ?? "not tested", number: true },
  { heading: "r", key: (pair) => figure(pair.r), show: (pair) => pair.r, number: true, falls: true },
  { heading: "information value", key: (pair) => figure(pair.iv), show: (pair) => pair.iv, number: true, falls: true },
  { heading: "rows", key: (pair) => pair.n, show: (pair) => grouped(pair.n), number: true, falls: true },
].filter(({ key }) => data.pairs.some((pair) => key(pair) !== undefined));

const listing = { page: 0, column: null, direction: 1 };

function matchingPairs() {
  const [search, column, shape, kind] = ["search", "column", "shape", "kind"].map((id) => byId(id).value);
  const words = search.toLowerCase().split(/\s+/);
  return data.pairs.filter(
    (pair) =>
      words.every((word) => pair.names.some((name) => name.toLowerCase().includes(word))) &&
      (!column || [pair.x, pair.y].includes(Number(column))) &&
      (!shape || pair.shape === shape) &&
      (!kind || pair[kind]),
  );
}

// Blanks go last whichever way the sort runs, and ties keep the scan's order.
function comparePairs(first, second) {
  const [a, b] = [first, second].map(listing.column.key);
  if (a === undefined || b === undefined) return (a === undefined) - (b === undefined);
  return listing.direction * (typeof a === "string" ? collator.compare(a, b) : a - b);
}

function pairRow(pair) {
  const cells = COLUMNS.map(({ key, show = key, number }) => html("td", { class: number && "number" }, show(pair)));
  return html("tr", { "data-pair": pair.id, class: pair.dependent ? undefined : "quiet" }, cells);
}

function drawTable(page) {
  const found = matchingPairs();
  if (listing.column) found.sort(comparePairs);
  const [start, end] = [page * PAGE, Math.min((page + 1) * PAGE, found.length)];
  listing.page = page;
  document.querySelector("#pairs tbody").replaceChildren(...found.slice(start, end).map(pairRow));
  byId("count").textContent = found.length ? `${grouped(start + 1)} to ${grouped(end)} of ${grouped(found.length)}` : "No pair matches.";
  byId("previous").disabled = page === 0;
  byId("next").disabled = end === found.length;
  markChosen();
}

function sortingHeading(column) {
  const heading = html("th", { class: column.number && "number" }, html("button", {}, column.heading));
  heading.addEventListener("click", () => {
    listing.direction = listing.column === column ? -listing.direction : column.falls ? -1 : 1;
    listing.column = column;
    for (const other of heading.parentNode.children) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", listing.direction > 0 ? "ascending" : "descending");
    drawTable(0);
  });
  return heading;
}

function setUpTable() {
  const used = [...new Set(data.pairs.flatMap((pair) => [pair.x, pair.y]))].sort((a, b) => a - b);
  const shapes = [...new Set(data.pairs.map((pair) => pair.shape).filter(Boolean))].sort();
  byId("column").append(...used.map((column) => new Option(data.names[column], column)));
  byId("shape").append(...shapes.map((shape) => new Option(shape)));
  document.querySelector("#pairs thead tr").append(...COLUMNS.map(sortingHeading));
  document.querySelector(".filters").addEventListener("input", () => drawTable(0));
  byId("previous").addEventListener("click", () => drawTable(listing.page - 1));
  byId("next").addEventListener("click", () => drawTable(listing.page + 1));
  drawTable(0);
}
