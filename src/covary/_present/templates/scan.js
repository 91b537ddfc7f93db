// A scan's page: whatever carries data-pair shows that pair when it is clicked.

const pairAt = (target) => pairs.get(Number(target.closest("[data-pair]")?.dataset.pair));
// A card's padding, as in the style sheet.
const roomIn = (element) => element.clientWidth - 34;

let chosen = data.pairs[0];

function markChosen() {
  for (const item of document.querySelectorAll(":is(tr, button)[data-pair]")) {
    item.setAttribute("aria-current", pairAt(item) === chosen);
  }
  for (const map of document.querySelectorAll(".map")) map.follow(chosen);
}

function drawPanel() {
  const panel = byId("pair");
  panel.replaceChildren(...pairPanel(chosen, roomIn(panel)).filter(Boolean));
  markChosen();
}

function choose(pair) {
  chosen = pair;
  byId("pair").classList.add("open");
  drawPanel();
  byId("spoken").textContent = describe(pair);
}

const hinted = (chart, hint) => ({ ...chart, caption: `${chart.caption} ${hint}` });

function drawCharts() {
  const room = roomIn(byId("charts"));
  const cards = data.charts.map((chart) =>
    chart.bars
      ? card(hinted(chart, "Choose a column to see its effect."), bars(chart, (id) => thumbnail(pairs.get(id))))
      : card(hinted(chart, "Choose a cell to see its pair."), mapLegend(chart), html("div", { class: "scroll" }, heatMap(chart, room))),
  );
  byId("charts").replaceChildren(...cards);
}

function tipFor(target) {
  const pair = target.closest(".map") && pairAt(target);
  return pair ? describe(pair) : target.closest("[data-tip]")?.dataset.tip;
}

const tip = html("div", { id: "tip", hidden: "" });
document.body.append(tip, html("p", { id: "spoken", role: "status" }));
for (const kind of ["pointermove", "pointerdown"]) {
  document.addEventListener(kind, ({ target, clientX, clientY }) => {
    tip.textContent = tipFor(target) ?? "";
    tip.hidden = !tip.textContent;
    const left = Math.max(4, Math.min(clientX + 14, innerWidth - tip.offsetWidth - 20));
    tip.style.translate = `${left}px ${Math.max(4, clientY - tip.offsetHeight - 10)}px`;
  });
}
addEventListener("scroll", () => (tip.hidden = true), true);

document.addEventListener("click", (event) => {
  const pair = pairAt(event.target);
  if (!pair) return;
  event.preventDefault();
  const inPanel = event.target.closest("#pair");
  choose(pair);
  if (inPanel) byId("pair").querySelector('[aria-current="true"]').focus();
  if (event.target.closest("a")) byId("pair").scrollIntoView({ block: "nearest" });
});
document.addEventListener("keydown", ({ key }) => {
  if (key === "Escape") byId("pair").classList.remove("open");
});

let drawnWidth = innerWidth;
addEventListener("resize", () => {
  if (drawnWidth === innerWidth) return;
  drawnWidth = innerWidth;
  drawCharts();
  drawPanel();
});

setUpTable();
drawCharts();
drawPanel();
