// Joins the map, the table and the model: a pair that one points at is marked in all.
const data = JSON.parse(document.querySelector("#data").textContent);
const { labels } = data, length = labels.length;

async function unpacked(text) {
  const packed = new Blob([Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0))]);
  return new Uint8Array(await new Response(packed.stream().pipeThrough(new DecompressionStream("deflate"))).arrayBuffer());
}

const cells = await unpacked(data.cells);
const levels = data.distances && (await unpacked(data.distances));

// These take i <= j. An unresolved pair is at Infinity.
const angstroms = (i, j) => levels[i * length + j] / data.levelsPerAngstrom || Infinity;
const rangeOf = (i, j) =>
  data.chains[i] === data.chains[j] ? data.ranges.findLast(([, least]) => j - i >= least)[0] : "between chains";

function truth(i, j) {
  if (angstroms(i, j) === Infinity) return "unresolved";
  const distance = levels[i * length + j] < 255 ? angstroms(i, j).toFixed(1) : "over 25";
  return `${angstroms(i, j) < data.contactAngstroms ? "true" : "false"}, ${distance} Å`;
}

const rows = data.pairs.map(([i, j, score], rank) => ({
  pair: [i, j],
  rank,
  score,
  range: rangeOf(i, j),
  isWrong: Boolean(levels) && angstroms(i, j) >= data.contactAngstroms && angstroms(i, j) < Infinity,
}));
const scores = new Map(rows.map((row) => [String(row.pair), row.score]));

function describe([i, j]) {
  const state = ["helix", "strand", "coil"][data.states?.[i]];
  if (i === j) return [labels[i], state, `depth ${data.depth[i]}`].filter(Boolean).join(" · ");
  const level = cells[i * length + j], rough = ((level * data.darkest) / (data.shades - 1)).toFixed(2);
  const score = scores.get(String([i, j])) ?? (level < data.shades - 1 ? `about ${rough}` : `${rough} or more`);
  return `${labels[i]} – ${labels[j]} · score ${score}${levels ? ` · ${truth(i, j)}` : ""}`;
}

const readout = document.querySelector("#readout"), hint = readout.textContent;
let kept = null;

function pointAt(pointed) {
  const pair = pointed ?? kept;
  readout.textContent = pair ? describe([Math.min(...pair), Math.max(...pair)]) : hint;
  map.mark(pair);
  model?.mark(pair);
}

function choose(pair) {
  kept = pair;
  table.mark(pair);
  pointAt(pair);
}

function chooseAndFind(pair) {
  choose(pair);
  if (pair) map.centre(pair);
}

const columns = [
  ["rank", (row) => row.rank, (row) => row.rank + 1],
  ["i", (row) => row.pair[0], (row) => labels[row.pair[0]]],
  ["j", (row) => row.pair[1], (row) => labels[row.pair[1]]],
  ["apart", ({ pair: [i, j] }) => j - i, ({ pair: [i, j] }) => (data.chains[i] === data.chains[j] ? j - i : "")],
  ["score", (row) => row.score, (row) => row.score.toFixed(3)],
];
if (levels) columns.push(["structure", (row) => angstroms(...row.pair), (row) => truth(...row.pair)]);

const map = new ContactMap(document.querySelector("#map"), data, cells, pointAt, choose);
const table = new PairTable(rows, columns, pointAt, chooseAndFind);
const model = data.model && new ModelView(document.querySelector("#viewer"), data.model, labels, chooseAndFind);
document.querySelector("#zoom-in").onclick = () => map.zoom(0.5);
document.querySelector("#zoom-out").onclick = () => map.zoom(2);
document.querySelector("#zoom-reset").onclick = () => map.zoom(Infinity);

