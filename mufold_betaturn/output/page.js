// Users' text goes into the page only as textContent, and never to Plotly, which reads HTML.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const track = byId("track");
const MAX_LETTERS = 130;
const MAX_LABELLED = 260;
const COLUMNS = ["Start", "End", "Sequence", "Type", "p(turn)", "p(type)", "Observed"];

let protein;
let order = { column: 0, direction: 1 };

function element(tag, text, properties = {}) {
  return Object.assign(document.createElement(tag), { textContent: text }, properties);
}

const lettersAt = (start) => protein.sequence.slice(start - 1, start + 3);
const chance = (thousandths) => (thousandths === null ? null : thousandths / 1000);

function curves() {
  const positions = protein.residues.map((_, i) => i + 1);
  return [
    {
      name: "Residue is in a turn",
      x: positions,
      y: protein.residues.map(chance),
      text: [...protein.sequence],
      hovertemplate: "%{text}%{x}: in a turn %{y:.3f}<extra></extra>",
      mode: "lines",
      fill: "tozeroy",
      fillcolor: "#d5d8dc",
      line: { shape: "hvh", width: 0, color: "#777" },
    },
    {
      name: "Window is a turn",
      x: positions.map((start) => start + 1.5),
      y: protein.windows.map(chance),
      text: positions.map((start) => `${lettersAt(start)} ${start}–${start + 3}`),
      hovertemplate: "%{text}: turn %{y:.3f}<extra></extra>",
      mode: "lines",
      line: { width: 1.2, color: "#222" },
    },
    {
      name: `Threshold (${protein.threshold})`,
      x: [0.5, positions.length + 0.5],
      y: [protein.threshold, protein.threshold],
      hoverinfo: "skip",
      mode: "lines",
      line: { width: 1, color: "#222", dash: "dash" },
    },
  ];
}

function bars(turns, axis, [left, right]) {
  return Object.entries(data.types).flatMap(([name, style]) => {
    const own = turns.filter(([start, type]) => type === name && start + 4 > left && start < right + 1);
    const isPresent = [protein.turns, protein.observed?.turns ?? []].flat().some((t) => t[1] === name);
    if (!isPresent) return [];
    // As thick lines, since thousands of bars would be slow to draw.
    return {
      name: style.label,
      legendgroup: name,
      showlegend: axis === "y3",
      yaxis: axis,
      x: own.flatMap(([start]) => [start - 0.4, start + 1.5, start + 3.4, null]).concat(null),
      y: own.flatMap(([, , lane]) => [lane, lane, lane, null]).concat(null),
      text: own.flatMap(() => ["", style.label, "", ""]),
      hovertext: own.flatMap(([start]) => Array(4).fill(`${lettersAt(start)} ${start}–${start + 3}: type ${style.label}`)),
      hoverinfo: "text",
      mode: right - left <= MAX_LABELLED ? "lines+text" : "lines",
      textfont: { color: style.ink, size: 11 },
      line: { color: style.colour, width: 15, simplify: false },
    };
  });
}

function letters([left, right]) {
  const first = Math.max(1, Math.ceil(left));
  const shown = right - left <= MAX_LETTERS ? [...protein.sequence.slice(first - 1, Math.max(0, right))] : [];
  return {
    yaxis: "y2",
    x: shown.map((_, i) => first + i),
    y: shown.map(() => 0),
    text: shown,
    mode: "text",
    textfont: { family: "monospace", size: 12 },
    hoverinfo: "skip",
    showlegend: false,
  };
}

function unresolved() {
  const hidden = protein.observed.resolved.flatMap((is, i) => (is ? [] : i + 1));
  return {
    name: "Not resolved",
    yaxis: "y4",
    x: hidden.flatMap((position) => [position - 0.5, position + 0.5, null]),
    y: hidden.flatMap(() => [0, 0, null]),
    mode: "lines",
    line: { color: "#999", width: 2 },
    hoverinfo: "name",
  };
}

function draw(range) {
  const seen = protein.observed;
  const laneAxis = (title, turns, domain) => ({
    domain,
    range: [turns.reduce((most, turn) => Math.max(most, turn[2]), 2) + 0.7, -0.7],
    tickvals: [0],
    ticktext: [title],
    showgrid: false,
    zeroline: false,
    fixedrange: true,
  });
  const floor = seen ? 0.2 : 0;
  const traces = [...curves(), letters(range), ...bars(protein.turns, "y3", range)];
  const layout = {
    height: seen ? 440 : 370,
    margin: { l: 80, r: 10, t: 30, b: 45 },
    hovermode: "closest",
    hoverdistance: 60,
    legend: { orientation: "h", y: 1, yanchor: "bottom", traceorder: "normal" },
    xaxis: { range: [...range], anchor: seen ? "y4" : "y3", title: { text: "Position" }, showgrid: false, zeroline: false, showline: true, ticks: "outside", tickformat: "d" },
    yaxis: { domain: [floor + 0.32, 1], range: [0, 1.03], title: { text: "Probability" }, fixedrange: true },
    yaxis2: { domain: [floor + 0.23, floor + 0.31], range: [-1, 1], visible: false, fixedrange: true },
    yaxis3: laneAxis("Predicted", protein.turns, [floor, floor + 0.23]),
  };
  if (seen) {
    traces.push(...bars(seen.turns, "y4", range), unresolved());
    layout.yaxis4 = laneAxis("Observed", seen.turns, [0, floor]);
  }
  const settings = { responsive: true, displayModeBar: false, doubleClick: false, showTips: false };
  return Plotly.react(track, traces, layout, settings);
}

function turnRows() {
  const observed = new Map(protein.observed?.turns);
  return protein.turns.map(([start, type, , pTurn, pType]) => {
    const row = [start, start + 3, lettersAt(start), type, pTurn, pType];
    if (!protein.observed) return row;
    const isResolved = protein.observed.resolved.slice(start - 1, start + 3).every(Boolean);
    return [...row, observed.get(start) ?? (isResolved ? "no turn" : "not resolved")];
  });
}

function cell(value, column) {
  const style = column !== 2 && data.types[value];
  if (!style) return element("td", column === 4 || column === 5 ? value.toFixed(3) : value);
  const chip = element("span", style.label);
  Object.assign(chip.style, { background: style.colour, color: style.ink });
  const holder = element("td", "");
  holder.append(chip);
  return holder;
}

function fillTable() {
  const titles = COLUMNS.slice(0, protein.observed ? undefined : -1);
  if (order.column >= titles.length) order = { column: 0, direction: 1 };
  const { column, direction } = order;
  byId("turns").tHead.rows[0].replaceChildren(...titles.map((title, number) => {
    const head = element("th", "");
    const sort = () => {
      order = { column: number, direction: number === column ? -direction : 1 };
      fillTable();
      byId("turns").tHead.querySelectorAll("button")[number].focus();
    };
    head.append(element("button", title, { onclick: sort }));
    if (number === column) head.ariaSort = direction > 0 ? "ascending" : "descending";
    return head;
  }));
  const rows = document.createDocumentFragment();
  const compare = (a, b) => direction * ((a[column] > b[column]) - (a[column] < b[column]));
  for (const values of turnRows().sort(compare)) {
    const goThere = () => {
      draw([values[0] - 15.5, values[1] + 15.5]);
      track.scrollIntoView({ block: "nearest" });
    };
    rows.appendChild(element("tr", "", { onclick: goThere })).append(...values.map(cell));
  }
  byId("turns").tBodies[0].replaceChildren(rows);
}

function show(number) {
  protein = data.proteins[number];
  buttons.forEach((button, i) => (button.ariaCurrent = i === number ? "true" : null));
  const facts = [
    protein.header.replace(/^\S*\s*/, ""),
    `${protein.sequence.length} residues`,
    `${protein.turns.length} turn${protein.turns.length === 1 ? "" : "s"}`,
    protein.observed && `observed in ${protein.observed.chain}`,
  ];
  byId("name").textContent = protein.id;
  byId("description").textContent = facts.filter(Boolean).join(" · ");
  fillTable();
  return draw([protein.region[0] - 0.5, protein.region[1] + 0.5]);
}

function search() {
  const words = byId("search").value.toLowerCase().split(/\s+/);
  data.proteins.forEach(({ id, header }, i) => {
    buttons[i].hidden = !words.every((word) => `${id} ${header}`.toLowerCase().includes(word));
  });
  const count = buttons.filter((button) => !button.hidden).length;
  byId("count").textContent = `${count} of ${buttons.length} proteins`;
}

function download() {
  const href = URL.createObjectURL(new Blob([data.tsv], { type: "text/tab-separated-values" }));
  element("a", "", { href, download: "turns.tsv" }).click();
}

const buttons = data.proteins.map(({ id, header }, i) => element("button", id, { title: header, onclick: () => show(i) }));
byId("proteins").append(...buttons);
byId("about").textContent = data.about;
byId("search").oninput = search;
byId("download").onclick = download;
search();
show(0).then(() => {
  // What there is room for depends on the zoom.
  track.on("plotly_relayout", (change) => "xaxis.range[0]" in change && draw(track.layout.xaxis.range));
  track.on("plotly_doubleclick", () => draw([0.5, protein.sequence.length + 0.5]));
});
