// The circuit and the state machine. Python lays them out, with y upwards.

const scaled = ([x, y], unit) => [x * unit, -y * unit];

/** The control point of a curve that bends as Matplotlib's arc3 does. */
const controlOf = ([x, y], [toX, toY], bend) => [
  (x + toX) / 2 - bend * (toY - y),
  (y + toY) / 2 + bend * (toX - x),
];

/** A path along a curve, and a path for its head. */
function arrowPaths(start, control, end, size) {
  const angle = Math.atan2(end[1] - control[1], end[0] - control[0]);
  const back = (length, turn) => [
    end[0] - length * Math.cos(angle + turn),
    end[1] - length * Math.sin(angle + turn),
  ];
  return [`M${start} Q${control} ${back(0.7 * size, 0)}`, `M${back(size, 0.45)} L${end} L${back(size, -0.45)}`];
}

function textLines(lines, [x, y], height, attributes) {
  const top = y - (height * (lines.length - 1)) / 2;
  const spans = lines.map((line, i) => svg("tspan", { x, y: top + height * i }, line));
  return svg("text", attributes, ...spans);
}

function fit(picture) {
  const { x, y, width, height } = picture.getBBox();
  const spare = Math.max(6, (230 - height) / 2); // or a small diagram would be blown up
  picture.setAttribute("viewBox", [x - 6, y - spare, width + 12, height + 2 * spare].join(" "));
}

function circuitPanel(root) {
  const picture = root.querySelector("svg"), unit = 80;
  const glow = (share) => `color-mix(in srgb, ${LIT} ${100 * share}%, #2b3440)`;
  let lights;
  setKey(root.querySelector(".key"), [["excites", BLUE], ["inhibits", RED]]);

  function wire({ source, start, end, share, bend }, activity) {
    const [from, to] = [start, end].map((point) => scaled(point, unit));
    const strength = Math.abs(share), colour = share > 0 ? BLUE : RED;
    const [line, head] = arrowPaths(from, controlOf(from, to, bend), to, 7 + 5 * strength);
    const arrow = svg("g", { fill: colour },
      svg("path", { d: line, fill: "none", stroke: colour, "stroke-width": 0.7 + 3.5 * strength }),
      svg("path", { d: head }));
    lights.push((row) => arrow.setAttribute("opacity", 0.13 + 0.87 * activity(source, row)));
    return arrow;
  }

  function neuron(place, radius, i, activity) {
    const [x, y] = scaled(place, unit);
    const body = svg("circle", { cx: x, cy: y, r: radius * unit + 2, stroke: INK });
    const number = svg("text", { x, y, "font-size": clamp(radius * unit * 1.3, 6, 15) }, i + 1);
    const drives = film.motors.filter(([, index]) => index === i).map(([name]) => name);
    const beside = scaled(place, unit * (1.6 + radius));
    lights.push((row) => {
      const output = activity(`output_${i + 1}`, row);
      body.style.fill = glow(output);
      number.style.fill = output > 0.5 ? INK : "#fff";
    });
    return svg("g", {}, body, number, textLines(drives, beside, 15, { "font-style": "italic" }));
  }

  function sensor(name, place, room, activity) {
    const [x, y] = scaled(place, unit), width = Math.min(room - 4, 16 + 8.5 * name.length);
    const box = svg("rect", { x: x - width / 2, y: y - 24, width, height: 24, rx: 6, stroke: INK });
    const size = Math.min(15, (1.7 * width) / name.length);
    lights.push((row) => {
      box.style.fill = `color-mix(in srgb, ${LIT} ${100 * activity(name, row)}%, #fff)`;
    });
    return svg("g", {}, box, svg("text", { x, y: y - 12, "font-size": size }, name));
  }

  return {
    load(take) {
      const { places, radii, sensors, wires } = film.circuits[take.circuit];
      const peak = (name) => Math.max(...extent([take.columns.get(name)]).map(Math.abs));
      const peaks = new Map(sensors.map(([name]) => [name, peak(name)]));
      const activity = (name, row) =>
        Math.abs(take.columns.get(name)[row]) / (peaks.get(name) || 1) || 0;
      const room = (4.2 * unit) / (sensors.length + 1);
      lights = [];
      picture.replaceChildren(
        ...wires.map((each) => wire(each, activity)),
        ...places.map((place, i) => neuron(place, radii[i], i, activity)),
        ...sensors.map(([name, place]) => sensor(name, place, room, activity)),
      );
      fit(picture);
    },
    show({ row }) {
      for (const light of lights) light(row);
    },
  };
}

function machinePanel(root) {
  const { states, places, arrows, fidelity } = film.machine;
  const picture = root.querySelector("svg"), unit = 52;
  // With many states, only the present one is explained.
  const crowded = states.length > 4, small = Math.min(19, 250 / states.length);
  const placeOf = (name) => scaled(places[name], name === "birth" ? 1.12 * unit : unit);
  const radiiOf = (name) => (name === "birth" ? [24, 15] : crowded ? [small, small] : [50, 34]);

  function state({ name, meaning, kind, chooses }) {
    const [[cx, cy], [rx, ry]] = [placeOf(name), radiiOf(name)], moving = kind === "interactive";
    const tint = (!moving && environments.get(chooses)) || LINE;
    const fill = `color-mix(in srgb, ${tint} 25%, #fff)`;
    const words = crowded ? [] : meaning.split(/\n| (?=\S+$)/).filter(Boolean);
    const label = textLines([name, ...words], [cx, cy - words.length], 15, { "font-size": 14 });
    if (name !== "birth") label.firstChild.setAttribute("font-weight", 700);
    const edge = { "stroke-dasharray": moving ? "5 3" : "none" };
    const shape = svg("ellipse", { cx, cy, rx, ry, fill, ...edge });
    return svg("g", { "data-from": name }, svg("title", {}, meaning), shape, label);
  }

  function edgeOf(name, [towardsX, towardsY]) {
    const [[x, y], [rx, ry]] = [placeOf(name), radiiOf(name)];
    const share = 1 / Math.hypot((towardsX - x) / (rx + 3), (towardsY - y) / (ry + 3));
    return [x + share * (towardsX - x), y + share * (towardsY - y)];
  }

  function transition([from, to, inputs]) {
    const control = controlOf(placeOf(from), placeOf(to), 0.2);
    const [start, end] = [from, to].map((name) => edgeOf(name, control));
    // Off the middle, so that the labels of opposite arrows miss each other.
    const t = from === "birth" || crowded ? 0.5 : 0.36;
    const spot = control.map((c, i) => (1 - t) ** 2 * start[i] + 2 * t * (1 - t) * c + t ** 2 * end[i]);
    const d = arrowPaths(start, control, end, 8).join(" ");
    return [
      svg("path", { d, class: "arrow", "data-from": from }),
      textLines(inputs.split("\n"), spot, 13, { class: "input halo", "data-from": from }),
    ];
  }

  const drawn = arrows.map(transition);
  picture.append(
    ...drawn.map(([path]) => path),
    ...[{ name: "birth", meaning: "" }, ...states].map(state),
    ...drawn.map(([, label]) => label),
  );
  fit(picture);
  picture.classList.toggle("crowded", crowded);
  const parts = picture.querySelectorAll("[data-from]");

  return {
    load(take) {
      picture.classList.toggle("unfitted", !take.machineStates);
      root.querySelector(".caption").textContent = take.machineStates
        ? `Lit is the state nearest the circuit’s. The machine predicts ${(100 * fidelity).toFixed(1)}% ` +
          "of the intact agent’s next states."
        : "This machine describes the final agent alone.";
    },
    show({ take, row }) {
      const { name, meaning } = take.machineStates ? states[take.machineStates[row]] : {};
      root.querySelector(".key").textContent = [name, meaning].filter(Boolean).join(": ");
      for (const part of parts) part.classList.toggle("lit", part.dataset.from === name);
    },
  };
}
