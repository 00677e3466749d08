// The map: the secrecy landscape, and on it the fog, the eavesdroppers and the drones.
const RAMP = [[238, 249, 244], [154, 216, 198], [53, 163, 148]];
const [EXPOSED, HATCH, EDGE] = [[253, 246, 239], [238, 217, 200], [120, 150, 140]];
const BANDS = 9;
const MOST_NAMED = 24;
const FOG = new Path2D("M0-1.1L1-.55V.55L0 1.1L-1 .55V-.55Z");
const LISTENER = new Path2D("M0-1.15L1.15.9H-1.15Z");
let painted = {};

function bandColour(band) {
  const along = (band / (BANDS - 1)) * (RAMP.length - 1);
  const at = Math.min(Math.floor(along), RAMP.length - 2);
  return RAMP[at].map((from, channel) => from + (RAMP[at + 1][channel] - from) * (along - at));
}

/** The layer as contour bands, interpolated to `width` by `height` pixels. The last one is kept. */
function paintLayer(layer, width, height) {
  if (painted.layer === layer && painted.image.width === width) return painted.image;
  const { columns, rows } = data.map;
  const bytes = Uint8Array.from(atob(layer.values), (letter) => letter.charCodeAt(0));
  const shares = Float32Array.from(new Int16Array(bytes.buffer), (value) => value / 32767);
  const colours = Array.from({ length: BANDS }, (_, band) => bandColour(band));
  const [image, bands] = [new ImageData(width, height), new Int8Array(width * height)];
  const spacing = Math.round(9 * devicePixelRatio);
  image.data.fill(255);
  for (let y = 0, at = 0; y < height; y++) {
    const [row, down] = [Math.floor((y / height) * (rows - 1)), ((y / height) * (rows - 1)) % 1];
    for (let x = 0; x < width; x++, at++) {
      const column = (x / width) * (columns - 1);
      const corner = row * columns + Math.floor(column);
      const along = (first) => shares[first] + (shares[first + 1] - shares[first]) * (column % 1);
      const share = along(corner) * (1 - down) + along(corner + columns) * down;
      const band = (bands[at] = share > 0 ? Math.min(BANDS - 1, Math.floor(share * BANDS)) : -1);
      const edge = x && y && (band < 0 !== bands[at - 1] < 0 || band < 0 !== bands[at - width] < 0);
      image.data.set(edge ? EDGE : band >= 0 ? colours[band] : (x + y) % spacing ? EXPOSED : HATCH, 4 * at);
    }
  }
  painted = { layer, image };
  return image;
}

function mapProjection(canvas) {
  const { west, east, north, south } = data.map;
  const scale = canvas.clientWidth / (east - west);
  return { scale, height: (north - south) * scale, place: ([e, n]) => [(e - west) * scale, (north - n) * scale] };
}

function trace(pen, points, style) {
  pen.save();
  Object.assign(pen, style).setLineDash(style.dashes ?? []);
  pen.beginPath();
  for (const point of points) pen.lineTo(...point);
  pen.stroke();
  pen.restore();
}

function circle(pen, [x, y], radius, style) {
  const turns = Array.from({ length: 33 }, (_, step) => (step * Math.PI) / 16);
  trace(pen, turns.map((turn) => [x + radius * Math.cos(turn), y + radius * Math.sin(turn)]), style);
}

function label(pen, text, [x, y], fill, below = 21) {
  Object.assign(pen, { textAlign: "center", strokeStyle: "#ffffffe6", lineWidth: 4, lineJoin: "round", fillStyle: fill });
  pen.strokeText(text, x, y + below);
  pen.fillText(text, x, y + below);
}

/** The picked drone comes first. A name that would cover another is left out. */
function nameDrones(pen, drones, picked, radius) {
  const taken = [];
  for (const [drone, spot] of drones.sort(([one], [other]) => (other === picked) - (one === picked))) {
    const name = shortened(data.ids[drone]);
    const rise = radius + (drone === picked ? 19 : 14);
    const [x, y, half] = [spot[0], spot[1] - rise, pen.measureText(name).width / 2];
    if (taken.some((box) => Math.abs(box.x - x) < box.half + half && Math.abs(box.y - y) < 13)) continue;
    taken.push({ x, y, half });
    if (drone === picked) circle(pen, spot, radius + 9, { strokeStyle: colour("ink"), lineWidth: 1.8 });
    label(pen, name, spot, colour("ink"), -rise);
  }
}

function drawMap(canvas, at, picked) {
  const frame = data.frames[at];
  const { scale, height, place } = mapProjection(canvas);
  const pen = freshPen(canvas, height);
  const ink = colour("ink");
  const layer = data.map.layers.findLast((one) => one.round <= frame.round);
  pen.fillStyle = colour("paper");
  pen.fillRect(0, 0, canvas.clientWidth, height);
  if (layer) pen.putImageData(paintLayer(layer, canvas.width, canvas.height), 0, 0);
  if (layer && data.map.layers.length > 1) byId("layer").textContent = `, as of round ${layer.round}`;

  const fence = data.geofence_m.map(place);
  trace(pen, [...fence, ...fence.slice(0, 1)], { strokeStyle: ink, dashes: [8, 4] });
  const few = data.ids.length <= MOST_NAMED;
  const radius = few ? 7 : data.ids.length <= 200 ? 5 : 3.2;
  const drones = frame.position_m.flatMap((position, drone) => (position ? [[drone, place(position)]] : []));
  const fog = frame.fog_m && place(frame.fog_m);
  for (const [drone, spot] of drones.filter(([drone]) => few || drone === picked)) {
    const { family } = data.outcomes[frame.outcome[drone]];
    const track = data.frames.slice(0, at + 1).map((earlier) => earlier.position_m[drone]).filter(known);
    trace(pen, track.map(place), { strokeStyle: ink, globalAlpha: 0.3 });
    if (fog && known(frame.sinr_db[drone])) {
      const dashes = family === "counted" ? [] : [5, 4];
      trace(pen, [spot, fog], { strokeStyle: SHAPES[family].colour, lineWidth: 1.5, globalAlpha: 0.7, dashes });
    }
  }
  for (const [drone, spot] of drones) {
    const shape = shapeOf(frame.outcome[drone]);
    stamp(pen, shape.path, ...spot, radius, shape.colour, radius / 2);
    if (frame.decoded[drone]) circle(pen, spot, radius * 1.75, { strokeStyle: colour("listener"), lineWidth: radius / 5, dashes: [3, 2] });
  }
  frame.eavesdroppers_m.map(place).forEach((spot, number, all) => {
    stamp(pen, LISTENER, ...spot, all.length <= MOST_NAMED ? 9 : 5, colour("listener"), 3);
    if (all.length <= MOST_NAMED) label(pen, all.length <= 4 ? `eavesdropper ${number + 1}` : `E${number + 1}`, spot, colour("listener"), 19);
  });
  if (fog) {
    stamp(pen, FOG, ...fog, 10, ink, 4);
    label(pen, "fog", fog, ink);
  }
  nameDrones(pen, drones.filter(([drone]) => few || drone === picked), picked, radius);

  const barM = niceStep(canvas.clientWidth / scale, 10);
  const [start, end, base] = [18, 18 + barM * scale, height - 16];
  trace(pen, [[start, base - 5], [start, base], [end, base], [end, base - 5]], { strokeStyle: ink, lineWidth: 1.5 });
  label(pen, prefixed(barM, "m"), [(start + end) / 2, base], ink, -10);
}

/** The drone nearest to a pointer event, if one is near. */
function droneOnMap(canvas, at, event) {
  const { place } = mapProjection(canvas);
  const gaps = data.frames[at].position_m.map((position) => {
    const [x, y] = position ? place(position) : [Infinity, Infinity];
    return Math.hypot(x - event.offsetX, y - event.offsetY);
  });
  const [least] = extent(gaps);
  return least < 24 ? { at, drone: gaps.indexOf(least) } : null;
}
