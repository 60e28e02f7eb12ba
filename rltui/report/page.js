"use strict";
// Text from a log is only ever set as textContent. Plotly reads tags in any text, so it is handed numbers alone.

const data = JSON.parse(document.getElementById("data").textContent);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const dark = matchMedia("screen and (prefers-color-scheme: dark)");
const touch = matchMedia("(pointer: coarse)").matches;
const FIRST_CHARTS = 12;
const PRINTED = { width: 330, height: 170 }; // two fit across A4
const cards = new Map(); // by their elements
let printing = false;

function add(parent, tag, className = "", text = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { className, textContent: text }));
}

function figure(value) {
  return Number.isFinite(value) ? String(Number(value.toPrecision(5))) : "-";
}

// Plotly takes a number near the largest float for a missing one.
function drawable(value) {
  return Number.isFinite(value) ? Math.max(-1e300, Math.min(value, 1e300)) : NaN;
}

function unpack(line) {
  const bytes = Uint8Array.from(atob(line.points), (sign) => sign.charCodeAt(0));
  const numbers = [...new (line.width === 8 ? Float64Array : Float32Array)(bytes.buffer)];
  const length = numbers.length / 4;
  const [x, y, low, high] = [0, 1, 2, 3].map((row) => numbers.slice(row * length, (row + 1) * length));
  return { x, y, low, high };
}

// One closed outline for each stretch, so that no shade crosses a gap.
function outline({ x, low, high }) {
  const corners = [];
  let stretch = [];
  x.forEach((_, at) => {
    if (Number.isFinite(low[at] + high[at])) return stretch.push(at);
    corners.push(...stretch.map((i) => [x[i], high[i]]), ...stretch.reverse().map((i) => [x[i], low[i]]), [NaN, NaN]);
    stretch = [];
  });
  return { x: corners.map((corner) => corner[0]), y: corners.map((corner) => drawable(corner[1])) };
}

// The ticked runs, or with none the table's first.
function linesOf(chart, most) {
  if (!chart.lines.some((line) => "run" in line)) return chart.lines;
  const ticked = all("#runs :checked").map((box) => box.closest("tr"));
  const own = new Map(chart.lines.map((line) => [line.run, line]));
  const rows = ticked.length ? ticked : all("#runs tbody tr:not([hidden])");
  const lines = rows.map((row) => own.get(Number(row.dataset.run))).filter(Boolean);
  const taken = new Set();
  return lines.slice(0, ticked.length ? undefined : most).map((line) => {
    let colour = line.run % most; // the same on every chart, unless another line here has it
    while (taken.size < most && taken.has(colour)) colour = (colour + 1) % most;
    taken.add(colour);
    return { ...line, colour, label: data.labels[line.run] };
  });
}

function draw(card) {
  const palette = data.palettes[dark.matches && !printing ? "dark" : "light"];
  const lines = linesOf(card.chart, palette.length);
  const [shades, curves, shapes] = [[], [], []];
  card.legend.replaceChildren();
  card.readouts = lines.map((line) => {
    const color = palette[line.colour % palette.length];
    const points = unpack(line);
    const [x, y] = [points.x, points.y.map(drawable)];
    const alone = y.map((_, at) => (Number.isFinite(y[at - 1]) || Number.isFinite(y[at + 1]) ? 0 : 6));
    const edge = { color: color + "59", width: 0.7 };
    shades.push({ ...outline(points), mode: "lines", fill: "toself", fillcolor: color + "1c", line: edge, hoverinfo: "skip" });
    const dots = alone.some((size, at) => size && Number.isFinite(y[at]));
    const marker = { size: alone, opacity: 1, line: { width: 0 } };
    curves.push({ x, y, mode: dots ? "lines+markers" : "lines", marker, line: { color, width: 1.8 }, hoverinfo: "none" });
    for (const [at] of line.marks) {
      shapes.push({ type: "line", x0: at, x1: at, yref: "paper", y0: 0, y1: 1, line: { color, width: 1, dash: "dot" } });
    }
    const entry = add(card.legend, "li");
    entry.style.setProperty("--line", color);
    add(add(entry, "span", "label", line.label), "small", "", line.marks.map((mark) => mark[1]).join(", "));
    return { points, element: add(entry, "span", "value") };
  });
  const lacking = card.chart.lines.length - lines.length;
  card.count.textContent = lacking ? `${lines.length} of ${card.chart.lines.length} runs` : "";
  const axis = { zeroline: false, automargin: true };
  const layout = {
    ...(printing ? PRINTED : { width: card.plot.clientWidth, height: card.plot.clientHeight }),
    margin: { l: 44, r: 10, t: printing ? 8 : 24, b: 22 },
    font: { family: "system-ui, sans-serif", size: 11 },
    paper_bgcolor: "#0000",
    plot_bgcolor: "#0000",
    modebar: { bgcolor: "#0000", color: "#888", activecolor: palette[0] },
    showlegend: false,
    hovermode: "x",
    dragmode: touch ? false : "zoom", // a finger scrolls the page
    uirevision: String(card.log),
    shapes,
    xaxis: { ...axis, type: "linear", exponentformat: "B", minexponent: 3, showspikes: true, spikemode: "across", spikethickness: -2, spikecolor: "#888" },
    yaxis: { ...axis, type: card.log ? "log" : "linear", exponentformat: "e", minexponent: 5 },
  };
  const buttons = [["zoom2d", "pan2d", "autoScale2d"]];
  Plotly.react(card.plot, [...shades, ...curves], layout, { modeBarButtons: buttons, displaylogo: false, showTips: false });
  card.plot.removeAllListeners("plotly_hover");
  card.plot.on("plotly_hover", (event) => readOut(card, event.points));
  card.stale = false;
}

function readOut(card, hovered) {
  for (const { element } of card.readouts) element.textContent = "";
  card.axis.textContent = `${hovered.length ? figure(hovered[0].x) : ""} ${card.chart.x}`;
  for (const { curveNumber, pointNumber } of hovered) {
    const { points, element } = card.readouts[curveNumber - card.readouts.length];
    const [y, low, high] = [points.y, points.low, points.high].map((row) => figure(row[pointNumber]));
    element.textContent = low === high ? (low === "-" ? y : low) : `${y} (${low} to ${high})`;
  }
}

const inView = new IntersectionObserver((entries) => {
  for (const entry of entries) {
    const card = cards.get(entry.target);
    card.seen = entry.isIntersecting;
    if (card.seen && card.stale) draw(card);
  }
}, { rootMargin: "200px" });

function redraw() {
  for (const card of cards.values()) {
    card.stale = true;
    if (card.seen) draw(card);
  }
}

function addCard(parent, chart) {
  const element = add(parent, "figure");
  const caption = add(element, "figcaption");
  add(caption, "b", "", chart.title);
  const card = { chart, stale: true, log: false, count: add(caption, "small") };
  const log = add(caption, "button", "", "log");
  log.onclick = () => {
    log.ariaPressed = card.log = !card.log;
    draw(card);
  };
  card.plot = add(element, "div", "plot");
  card.plot.onmouseleave = () => card.readouts && readOut(card, []);
  card.axis = add(element, "div", "axis", chart.x);
  card.legend = add(element, "ul", "legend");
  if (chart.notes?.length) add(element, "p", "note", chart.notes.join(" "));
  cards.set(element, card);
  inView.observe(element);
}

// Numbers by value and before words, and what is unknown last in either direction.
function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of heading.parentNode.cells) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const words = new Intl.Collator("en", { numeric: true });
  const keyed = [...body.rows].map((row) => {
    const cell = row.cells[heading.cellIndex];
    const text = (cell.dataset.sort ?? cell.textContent).trim();
    const kind = ["", "-", "nan", "None", "(unknown)"].includes(text) ? 2 : Number(Number.isNaN(Number(text)));
    return { row, text, kind };
  });
  keyed.sort((a, b) => a.kind - b.kind || sign * (a.kind ? words.compare(a.text, b.text) : a.text - b.text));
  body.append(...keyed.map((one) => one.row));
  redraw();
}

function narrow(elements, textOf, search, most = Infinity) {
  const words = search.value.toLowerCase().split(/\s+/);
  const found = elements.filter((one) => words.every((word) => textOf(one).toLowerCase().includes(word)));
  const shown = new Set(found.slice(0, most));
  for (const one of elements) one.hidden = !shown.has(one);
  return found.length - shown.size;
}

const [metrics, more, findRun, findMetric] = ["metrics", "more", "find-run", "find-metric"].map((id) => document.getElementById(id));
function showCharts(most) {
  const left = narrow([...metrics.children], (one) => cards.get(one).chart.title, findMetric, most);
  more.hidden = !left;
  more.textContent = `Show ${left} more`;
}

for (const place of all("[data-chart]")) {
  for (const at of place.dataset.chart.split(" ").filter(Boolean)) addCard(place, data.groups[at]);
}
for (const chart of data.charts) addCard(metrics, chart);
if (data.left_out.length) {
  add(metrics.parentNode, "p", "note", `Left out to keep this file small: ${data.left_out.join(", ")}.`);
}
showCharts(FIRST_CHARTS);
findMetric.oninput = () => showCharts(FIRST_CHARTS);
more.onclick = () => showCharts();
findRun.oninput = () => {
  narrow(all("#runs tbody tr"), (row) => row.textContent, findRun);
  redraw();
};
for (const button of all("th button")) button.onclick = () => sortBy(button.parentNode);
for (const link of all("#runs tbody a")) link.onclick = () => (document.querySelector(link.hash).open = true);
document.getElementById("runs").addEventListener("change", (event) => event.target.type === "checkbox" && redraw());
dark.onchange = redraw;
onresize = () => printing || redraw();
onbeforeprint = () => {
  printing = true;
  for (const [element, card] of cards) if (!element.hidden) draw(card);
};
onafterprint = () => {
  printing = false;
  requestAnimationFrame(redraw);
};
