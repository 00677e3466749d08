// Ties a run's page together: one round and one drone are picked, and every view follows.
const [slider, chooser, playButton] = ["slider", "drone", "play"].map(byId);
const cursors = { learning: [], drones: [], listening: [] };
let player = null;

function showCounts(frame) {
  const accuracy = known(frame.test_accuracy) ? ` · ${percent(frame.test_accuracy)} accurate` : "";
  byId("round-heading").textContent = `Round ${frame.round}${accuracy}`;
  byId("counts").replaceChildren(
    ...frame.counts.map(([outcome, count]) =>
      html("li", {}, mark(shapeOf(outcome)), data.outcomes[outcome].words, html("b", {}, plain(count, 9))),
    ),
  );
}

function showDrone(frame, drone) {
  const [outcome, detail] = [frame.outcome[drone], frame.detail[drone]];
  const { authenticated_from, hostile_up_to } = data.admission;
  const seconds = (value) => `${plain(value)} s`;
  const decibels = (value) => `${value.toFixed(1)} dB`;
  const beside = (words, value, form) => (known(value) ? `${words} ${form(value)}` : "");
  const rows = [
    ["Trust", frame.trust, (value) => value.toFixed(2), `tiers at ${hostile_up_to} and ${authenticated_from}`],
    ["Battery", frame.battery_j, (value) => prefixed(value, "J"), `reserve ${prefixed(data.reserve_j[drone], "J")}`],
    ["Time", frame.earliest_s, seconds, beside("deadline", frame.deadline_s, seconds) || `round ${seconds(frame.duration_s)}`],
    ["SINR", frame.sinr_db, decibels, beside("threshold", frame.threshold_db, decibels)],
    ["Power", frame.power_w, (value) => prefixed(value, "W"), `cap ${prefixed(data.max_power_w[drone], "W")}`],
    ["Secrecy", frame.secrecy_rate_bps, (value) => prefixed(value, "bit/s"), frame.decoded[drone] ? "decoded" : ""],
    ["Weight", frame.weight, percent, ""],
    ["Altitude", frame.position_m, (position) => `${plain(position[2])} m`, ""],
  ];
  byId("drone-heading").textContent = data.ids[drone];
  byId("verdict").replaceChildren(mark(shapeOf(outcome)), data.outcomes[outcome].words + (detail ? `: ${detail}` : ""));
  byId("figures").replaceChildren(
    ...rows.map(([name, values, form, limit]) =>
      html("tr", {}, ...[name, known(values[drone]) ? form(values[drone]) : "–", limit].map((text) => html("td", {}, text))),
    ),
  );
}

function showRound() {
  const [at, drone] = [slider.valueAsNumber, chooser.selectedIndex];
  const frame = data.frames[at];
  byId("round").textContent = slider.ariaValueText = `Round ${frame.round} of ${data.frames.at(-1).round}`;
  showCounts(frame);
  showDrone(frame, drone);
  if (data.map) drawMap(byId("map"), at, drone);
  drawGrid(byId("grid"), at, drone);
  const progress = data.curve.findLast((point) => point.round <= frame.round);
  cursors.learning.forEach((move, axis) => move(axis ? progress?.[PROGRESS_AXES[axis].key] : frame.round));
  for (const move of [...cursors.drones, ...cursors.listening]) move(frame.round);
}

function showAll() {
  cursors.learning = drawCharts(byId("learning"), learningCharts());
  cursors.drones = drawCharts(byId("drones"), droneCharts(chooser.selectedIndex));
  if (byId("listening")) cursors.listening = drawCharts(byId("listening"), listeningCharts());
  showRound();
}

function togglePlay() {
  const last = data.frames.length - 1;
  const step = () => {
    slider.value = slider.valueAsNumber + Math.ceil(last / 200);
    showRound();
    if (slider.valueAsNumber === last) togglePlay();
  };
  if (!player && slider.valueAsNumber === last) slider.value = 0;
  player = player ? clearInterval(player) : setInterval(step, Math.min(500, Math.max(60, 10000 / (last + 1))));
  playButton.textContent = player ? "Pause" : "Play";
  showRound();
}

function pickOn(canvas, find) {
  canvas?.addEventListener("click", (event) => {
    const found = find(event);
    if (!found) return;
    [slider.value, chooser.selectedIndex] = [found.at, found.drone];
    showAll();
  });
  canvas?.addEventListener("mousemove", (event) => {
    const found = find(event);
    const frame = found && data.frames[found.at];
    canvas.title = found ? `${data.ids[found.drone]}, round ${frame.round}: ${data.outcomes[frame.outcome[found.drone]].words}` : "";
  });
}

chooser.append(...data.ids.map((id) => html("option", {}, id)));
for (const blank of document.querySelectorAll("[data-family]")) blank.replaceWith(mark(SHAPES[blank.dataset.family]));
byId("drones-caption").textContent =
  data.ids.length <= MOST_LINES
    ? "Grey lines are the other drones. A gap is a round in which a drone sent nothing."
    : "The grey line is the fleet's median, and the band holds nine drones in ten.";
byId("sorted").hidden = !gridSorted;
slider.addEventListener("input", showRound);
chooser.addEventListener("change", showAll);
playButton.addEventListener("click", togglePlay);
addEventListener("resize", showAll);
pickOn(byId("map"), (event) => droneOnMap(byId("map"), slider.valueAsNumber, event));
pickOn(byId("grid"), (event) => cellOfGrid(byId("grid"), event));
showAll();
