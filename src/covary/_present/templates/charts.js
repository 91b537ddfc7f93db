// What every report uses. Users' text enters the page only as text nodes and attribute values.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const grouped = (count) => count.toLocaleString("en-US");

// Lets a long name wrap at its underscores and dots.
const breakable = (text) => text.split(/(?<=[_./])(?!\d)/).flatMap((part) => [part, html("wbr")]);

function card(chart, ...content) {
  const caption = chart.caption && html("p", { class: "quiet" }, chart.caption);
  return html("section", { class: "card" }, html("h2", {}, chart.title), caption, ...content);
}

function bars(chart, preview = () => null) {
  const values = chart.bars.map(([, value]) => value);
  const low = Math.min(0, ...values);
  const range = Math.max(chart.full ?? 0, ...values) - low || 1;
  const percent = (value) => `${(100 * value) / range}%`;
  const rows = chart.bars.map(([label, value, text, muted, pair]) => {
    const colour = muted ? "muted" : !chart.signed ? "strong" : value > 0 ? "more" : "fewer";
    const place = `left:${percent(Math.min(value, 0) - low)};width:${percent(Math.abs(value))}`;
    const bar = html("i", { style: `${place};background:var(--${colour})` });
    return html(
      pair === null ? "div" : "button",
      { class: "bar", "data-pair": pair ?? undefined },
      html("span", { class: "label" }, html("span", {}, breakable(label)), preview(pair)),
      html("span", { class: "track", style: `--zero:${percent(-low)}` }, bar),
      html("span", { class: "number" }, text),
    );
  });
  return html("div", { class: "bars" }, rows, html("span", { class: "measure" }, chart.measure));
}
