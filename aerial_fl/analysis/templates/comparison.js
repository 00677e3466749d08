// The comparison's curves, and the whiskers in its table.
const PALETTE = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#14213a"];
const DASHES = [null, "7 3", "2 2", "9 3 2 3"];
const MOST_STYLED = 14;
const styled = data.groups.length <= MOST_STYLED;
const styleOf = (at) => ({ colour: PALETTE[at % PALETTE.length], dash: DASHES[at % DASHES.length] });
const tableRows = [...byId("results").tBodies[0].rows];
let picked = null;

function curveOf(at, key) {
  const { curve } = data.groups[at];
  const inFront = picked === null ? styled : picked === at;
  const clamp = (share) => Math.max(0, Math.min(1, share));
  const bounds = ({ test_accuracy: mean, margin }) => (known(margin) ? [clamp(mean - margin), clamp(mean + margin)] : []);
  return {
    points: curve.map((point) => [point[key], point.test_accuracy]),
    ...(inFront ? (styled ? styleOf(at) : styleOf(0)) : { colour: "#b4becd", width: 1 }),
    band: inFront && (picked !== null || data.groups.length <= 4) ? curve.map((point) => [point[key], ...bounds(point)]) : [],
  };
}

function showCurves() {
  const order = data.groups.map((_, at) => at).sort((one, other) => (one === picked) - (other === picked));
  const charts = PROGRESS_AXES.map((x) => ({ x, y: ACCURACY, series: order.map((at) => curveOf(at, x.key)) }));
  drawCharts(byId("learning"), charts);
  const named = order.filter((at) => (picked === null ? styled : picked === at));
  byId("curves").replaceChildren(...named.map((at) => html("span", {}, swatch(curveOf(at, "round")), data.groups[at].label)));
  tableRows.forEach((row, at) => row.classList.toggle("picked", at === picked));
}

/** Each mean and its interval, on a scale that its column shares. */
function addWhiskers(measure) {
  const estimates = data.groups.map((group) => group.estimates[measure]);
  const [low, high] = extent(estimates.flatMap(([mean, margin]) => (known(mean) ? [mean - margin, mean + margin] : [])));
  const span = Math.max(high - low, Math.abs(high) / 20) || 1; // so that a trifle does not fill the scale
  const x = (value) => 50 + (100 * (value - (low + high) / 2)) / span;
  estimates.forEach(([mean, margin], at) => {
    if (!known(mean)) return;
    const parts = [
      svg("path", { d: "M0 5H100", stroke: colour("line") }),
      svg("path", { d: `M${x(mean - margin)} 5H${x(mean + margin)}`, stroke: "#8fbddb", "stroke-width": 3 }),
      svg("circle", { cx: x(mean), cy: 5, r: 3, fill: colour("counted") }),
    ];
    tableRows[at].cells[2 + measure].append(svg("svg", { class: "whisker" }, ...parts));
  });
}

tableRows.forEach((row, at) => {
  const pick = () => {
    picked = picked === at ? null : at;
    showCurves();
  };
  if (styled) row.cells[0].prepend(swatch(styleOf(at)));
  row.addEventListener("click", pick);
  row.addEventListener("keydown", (event) => event.key === "Enter" && pick());
});
data.groups[0].estimates.forEach((_, measure) => addWhiskers(measure));
addEventListener("resize", showCurves);
showCurves();
