// A heat map of strength. It takes one stop of the Tab key, and the arrow keys move within it.

const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const ruler = html("canvas").getContext("2d");

function shortened(text, most) {
  const half = Math.floor(most / 2);
  const letters = [...text];
  if (letters.length <= most) return text;
  return `${letters.slice(0, half).join("")}…${letters.slice(1 - half).join("")}`;
}

function widest(texts, size) {
  ruler.font = `${size}px ${getComputedStyle(document.body).fontFamily}`;
  return Math.max(...texts.map((text) => ruler.measureText(text).width));
}

// The largest cells that fit; below 8 pixels the map scrolls instead.
function mapLayout(chart, room) {
  const most = Math.min(chart.across ? 44 : 30, Math.round(room / 17));
  const [rows, columns] = [chart.rows, chart.columns].map((all) => all.map((name) => shortened(name, most)));
  for (let cell = 48; ; cell -= 0.5) {
    const height = chart.across ? 22 : cell;
    const font = Math.min(13, height + 0.5);
    const [left, across] = [rows, columns].map((names) => widest(names, font) + 8);
    const slant = chart.across || across < cell ? 0 : cell >= 20 ? 45 : 90;
    const reach = (name, j) => widest([name], font) * 0.71 + 10 - cell * (columns.length - j - 0.5);
    const overhang = slant === 45 ? Math.max(0, ...columns.map(reach)) : 0;
    const width = left + cell * columns.length + overhang + 2;
    if (width <= room || cell <= 8) {
      const top = slant ? across * Math.sin((slant * Math.PI) / 180) + 6 : 22;
      return { rows, columns, cell, height, font, left, top, slant, width, across };
    }
  }
}

function mapLabels(chart, { rows, columns, cell, height, font, left, top, slant, across }) {
  const label = (text, full, place) =>
    svg("text", { "font-size": font, ...place }, text, svg("title", {}, full));
  const step = slant ? 1 : Math.ceil(across / cell);
  const middle = Math.floor(columns.length / 2);
  return [
    rows.map((text, i) =>
      label(text, chart.rows[i], { x: left - 5, y: top + (i + 0.5) * height, "text-anchor": "end" }),
    ),
    columns.map((text, j) =>
      label((j - middle) % step ? "" : text, chart.columns[j], {
        transform: `translate(${left + (j + 0.5) * cell} ${top - (slant ? 6 : 10)}) rotate(${-slant})`,
        "text-anchor": slant ? "start" : "middle",
      }),
    ),
  ];
}

function mapCell(pair, x, y, { cell, height }) {
  const gap = cell > 14 ? 1.5 : 0.5;
  const box = svg("rect", {
    x, y, width: cell - gap, height: height - gap, "data-pair": pair.id,
    class: pair.dependent ? "strong" : pair.strength ? "muted" : "untested",
    "fill-opacity": pair.dependent ? 0.14 + 0.86 * pair.strength : undefined,
  });
  const numbered = cell >= 30 && pair.dependent;
  const ink = pair.strength > 0.65 ? "inverse" : undefined;
  const [cx, cy] = numbered ? [x + cell - 6, y + 4.5] : [x + (cell - gap) / 2, y + (height - gap) / 2];
  return [
    box,
    numbered && svg("text", { x: x + cell / 2, y: y + height / 2, class: `value ${ink ?? ""}` }, pair.strength),
    pair.missed && svg("circle", { cx, cy, r: Math.min(2.5, cell / 5.5), class: ink }),
  ];
}

function heatMap(chart, room) {
  const layout = mapLayout(chart, room);
  const { cell, height, left, top, width } = layout;
  const place = (i, j) => ({ x: left + j * cell, y: top + i * height });
  const [rowLabels, columnLabels] = mapLabels(chart, layout);
  const cursor = svg("rect", { class: "cursor", width: cell, height });
  const bottom = top + height * chart.rows.length + 2;
  const map = svg("svg", {
    class: "map", width, height: bottom, viewBox: `0 0 ${width} ${bottom}`, tabindex: 0,
    role: "application", "aria-label": `${chart.title}. The arrow keys choose a pair.`,
  });
  chart.pairs.forEach((ids, i) => {
    const cells = ids.map((id, j) => id >= 0 && mapCell(pairs.get(id), ...Object.values(place(i, j)), layout));
    map.append(svg("g", {}, cells.flat()));
  });
  map.append(...rowLabels, ...columnLabels, cursor);

  let at = null;
  const moveTo = (cellAt) => {
    const labels = () => (at ? [rowLabels[at[0]], columnLabels[at[1]]] : []);
    for (const label of labels()) label.classList.remove("chosen");
    at = cellAt;
    for (const label of labels()) label.classList.add("chosen");
    fill(cursor, at ? { ...place(...at), display: "inline" } : { display: "none" }, []);
  };
  const cellUnder = ({ clientX, clientY }) => {
    const box = map.getBoundingClientRect();
    return [(clientY - box.y - top) / height, (clientX - box.x - left) / cell].map(Math.floor);
  };
  // A pair has two cells. Keep the one that was clicked or reached.
  map.follow = ({ id }) => {
    const row = chart.pairs.findIndex((ids) => ids.includes(id));
    if (chart.pairs[at?.[0]]?.[at?.[1]] !== id) moveTo(row < 0 ? null : [row, chart.pairs[row].indexOf(id)]);
  };
  map.addEventListener("click", (event) => {
    const [i, j] = cellUnder(event);
    if (chart.pairs[i]?.[j] >= 0) moveTo([i, j]);
  });
  map.addEventListener("keydown", (event) => {
    if (!ARROWS[event.key]) return;
    event.preventDefault();
    const [down, right] = ARROWS[event.key];
    let [i, j] = at ?? [0, 0];
    do [i, j] = [i + down, j + right];
    while (chart.pairs[i]?.[j] < 0);
    if (chart.pairs[i]?.[j] === undefined) return;
    moveTo([i, j]);
    choose(pairs.get(chart.pairs[i][j]));
    cursor.scrollIntoView({ block: "nearest", inline: "nearest" });
  });
  return map;
}

function mapLegend(chart) {
  const cells = chart.pairs.flat().map((id) => pairs.get(id));
  const key = (kind, text) => html("span", {}, html("i", { class: `key ${kind}` }), text);
  return html(
    "p",
    { class: "legend" },
    html("span", {}, "strength 0", html("i", { class: "key ramp" }), "1"),
    cells.some((pair) => pair && !pair.dependent) && key("muted", "not significant"),
    cells.some((pair) => pair?.missed) && key("dot", "correlation misses it"),
  );
}
