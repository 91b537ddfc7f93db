// One pair: its figures, and its counts against independence.

const pairs = new Map(data.pairs.map((pair) => [pair.id, pair]));
for (const pair of data.pairs) {
  pair.names = [data.names[pair.x], data.names[pair.y]];
  pair.dependent = pair.id < data.significant;
}

function verdict({ dependent, shape = "dependent", changes, p }) {
  if (dependent) return changes ? `${shape} (changes)` : shape;
  return p ? "not significant" : "not tested";
}
const describe = (pair) =>
  `${pair.names.join(" and ")}${data.lags ? `, lag ${pair.lag}` : ""}\n` +
  `${pair.strength ? `strength ${pair.strength}, ` : ""}${verdict(pair)}`;
const sum = (values) => values.reduce((total, value) => total + value, 0);
const compact = new Intl.NumberFormat("en-US", { notation: "compact" });

// The pair's table as it is drawn, with the first row on top. Long level names read best as rows.
function oriented(pair) {
  const { grid } = pair;
  const [x, y] = grid.axes.map((number, side) => {
    const axis = data.axes[number];
    const labels = grid.orders?.[side].map((k) => axis.labels[k]) ?? axis.labels;
    return { ...axis, labels, totals: grid.totals[side], side: "xy"[side] };
  });
  const length = (axis) => axis.labels.join("").length;
  const flip = !x.ranked && (y.ranked > 0 || length(x) > length(y));
  const [across, down] = flip ? [y, x] : [x, y];
  const rows = down.labels.map((_, k) => down.labels.length - 1 - k);
  const cell = (column, row) => {
    const at = flip ? row * y.labels.length + column : column * y.labels.length + row;
    return { count: grid.counts[at], excess: (grid.excess.charCodeAt(at) - "m".charCodeAt(0)) / 12 };
  };
  return { across, down, rows, cell };
}

const drawable = ({ grid }) => grid && grid.totals.every((totals) => totals.length > 1);
const tint = (excess) =>
  `color-mix(in srgb, var(--${excess > 0 ? "more" : "fewer"}) ${Math.round(90 * Math.abs(excess))}%, var(--paper))`;

// Weights of evidence, on one scale for all features.
function effectThumbnail({ bars: classes }) {
  const columns = classes.map(([, weight], x) => {
    const height = Math.max(Math.min(Math.abs(weight), 1), 0.04);
    return svg("rect", { x, y: weight > 0 ? -height : 0, width: 0.85, height, style: `fill:var(--${weight > 0 ? "more" : "fewer"})` });
  });
  const box = { viewBox: `0 -1 ${classes.length} 2`, preserveAspectRatio: "none" };
  return svg("svg", { class: "thumbnail wide", "aria-hidden": true, ...box }, columns);
}

function thumbnail(pair) {
  if (pair.grid?.effect) return effectThumbnail(pair.grid.effect);
  if (!drawable(pair)) return html("span", { class: "thumbnail" });
  const { across, rows, cell } = oriented(pair);
  const cells = rows.flatMap((row, y) =>
    across.labels.map((_, x) => svg("rect", { x, y, width: 1, height: 1, style: `fill:${tint(cell(x, row).excess)}` })),
  );
  const box = { viewBox: `0 0 ${across.labels.length} ${rows.length}`, preserveAspectRatio: "none" };
  return svg("svg", { class: "thumbnail", "aria-hidden": true, ...box }, cells);
}

function trendLine({ trend, trendOf }, { across, down }) {
  const upright = trendOf === down.side;
  const points = trend.map((mean, step) => {
    const [x, y] = upright ? [step, mean] : [mean, step];
    return mean === null ? null : `${x + 0.5} ${down.labels.length - y - 0.5}`;
  });
  const joined = points.slice(0, (upright ? across : down).ranked).filter(Boolean);
  return svg(
    "svg",
    { class: "trend", viewBox: `0 0 ${across.labels.length} ${down.labels.length}`, preserveAspectRatio: "none" },
    joined.length > 1 && svg("path", { class: "line", d: `M${joined.join("L")}` }),
    svg("path", { class: "dots", d: points.filter(Boolean).map((point) => `M${point}h0`).join("") }),
  );
}

function countsTable(pair, view, room) {
  const { across, down, rows, cell } = view;
  const labelWidth = Math.min(widest(down.labels, 12) + 10, room * 0.36);
  const cellWidth = (room - labelWidth) / across.labels.length;
  const cellHeight = Math.min(Math.max(330 / rows.length, 15), pair.grid.effect ? 30 : 76);
  const words = across.labels.flatMap((label) => label.split(/(?<=[–/ ])/));
  const upright = widest(words, 11) + 4 > cellWidth;
  const total = sum(across.totals) || 1;
  const box = (column, row) => {
    const { count, excess } = cell(column, row);
    const expected = Math.round((across.totals[column] * down.totals[row]) / total);
    const found = `${count ? grouped(count) : `Fewer than ${data.fewest}`} rows`;
    const tip = `${across.name}: ${across.labels[column]}\n${down.name}: ${down.labels[row]}\n` +
      `${found}; independence gives about ${grouped(expected)}`;
    const text = [grouped(count), compact.format(count)].find((form) => form.length * 5.7 < cellWidth);
    const fits = count > 0 && (cellHeight >= 24 || !pair.grid.trend);
    return html("div", { role: "cell", "data-tip": tip, "aria-label": found, style: `background:${tint(excess)}` }, fits && text);
  };
  const heading = (role, label) => html("div", { role, title: label }, html("span", {}, label));
  const sizes = `--rows:${rows.length};--columns:${across.labels.length};--label:${labelWidth}px;` +
    `--cell:${cellHeight}px;--lines:${Math.floor(cellHeight / 14)}`;
  return html(
    "div",
    { class: `counts${upright ? " upright" : ""}`, role: "table", "aria-label": "Rows in each class", style: sizes },
    rows.map((row) =>
      html("div", { role: "row" }, heading("rowheader", down.labels[row]), across.labels.map((_, column) => box(column, row))),
    ),
    html("div", { role: "row" }, html("div", { role: "columnheader" }), across.labels.map((label) => heading("columnheader", label))),
    pair.grid.trend && trendLine(pair.grid, view),
  );
}

function picture(pair, room) {
  if (!drawable(pair)) {
    const reason = pair.grid ? "A column has too few rows outside one class to be drawn without singling them out."
      : pair.p && "This picture was left out to keep the report small. result.plot_pair draws any pair.";
    return reason && html("p", { class: "quiet" }, reason);
  }
  const view = oriented(pair);
  const { reading, trendOf } = pair.grid;
  const title = (axis, kind) => html("p", { class: `axis ${kind}` }, breakable(axis.name), reading && ` (${reading})`);
  const averaged = [view.across, view.down].find((axis) => axis.side === trendOf);
  return html(
    "figure",
    {},
    title(view.down, "down"),
    countsTable(pair, view, room),
    title(view.across, "across"),
    html(
      "figcaption",
      { class: "legend" },
      html("span", {}, "fewer rows", html("i", { class: "key excess" }), "more than independence gives"),
      averaged && html("span", {}, html("i", { class: "key dot" }), `average class of ${averaged.name}`),
      html("span", {}, `Counts under ${data.fewest} are not shown.`),
    ),
  );
}

const effectChart = (chart) =>
  chart && html("figure", { class: "effect" }, bars(chart), html("figcaption", { class: "legend" }, chart.caption));

function lagChart({ x, y }) {
  const lags = data.pairs.filter((pair) => pair.x === x && pair.y === y).sort((a, b) => a.lag - b.lag);
  if (lags.length < 2 || lags.length < 2 * data.lags + 1) return null;
  const step = Math.ceil(lags.length / 13);
  const columns = lags.map((pair) =>
    html(
      "button",
      { "data-pair": pair.id, "data-tip": describe(pair), "aria-label": describe(pair), class: pair.dependent ? undefined : "quiet" },
      html("i", { style: `--share:${pair.strength ?? 0}` }),
      html("span", {}, pair.lag % step ? "" : pair.lag),
    ),
  );
  return html("figure", {}, html("p", { class: "axis" }, "Strength by lag"), html("div", { class: "lags" }, columns));
}

function pairPanel(pair, room) {
  const figures = Object.entries({
    strength: pair.strength, "adjusted p": pair.p, r: pair.r, "information value": pair.iv,
    lag: pair.lag?.toString(), rows: pair.n && grouped(pair.n),
  });
  const close = html("button", { class: "close", "aria-label": "Close" }, "✕");
  close.addEventListener("click", () => byId("pair").classList.remove("open"));
  return [
    close,
    html("h2", {}, breakable(pair.names[0]), html("span", { class: "quiet" }, " and "), breakable(pair.names[1])),
    html(
      "p",
      { class: "figures" },
      html("span", { class: pair.dependent ? "tag found" : "tag" }, verdict(pair)),
      figures.map(([name, text]) => text && html("span", {}, `${name} `, html("b", {}, text))),
    ),
    pair.note && html("p", { class: "quiet" }, `Note: ${pair.note}.`),
    effectChart(pair.grid?.effect),
    picture(pair, room),
    lagChart(pair),
  ];
}
