// The task's shapes. The body leaves a trail, and the last few trials leave faint ones.

const GHOSTS = 3;
const MARGIN = { left: 44, right: 4, top: 6, bottom: 32 };

/** A shape's number is constant, or has a value for each row of its trial. */
function numberAt(value, row, between = 0) {
  if (typeof value === "number") return value;
  const [here, next] = [row, row + 1].map((i) => value[Math.min(i, value.length - 1)]);
  return here + between * (next - here);
}

function roundNumbers(low, high, count) {
  const power = 10 ** Math.floor(Math.log10((high - low) / count));
  const step = power * [1, 2, 5, 10].find((size) => (high - low) / (size * power) <= count);
  const steps = range(Math.ceil(low / step), Math.floor(high / step) + 1);
  return steps.map((i) => Number((i * step).toPrecision(10)));
}

/** Equal scales across and up. It pans only as far as is needed to keep `body` in sight. */
function camera(width, height, body) {
  const room = [width - MARGIN.left - MARGIN.right, height - MARGIN.top - MARGIN.bottom];
  const scale = Math.min(...film.limits.map(([low, high], i) => room[i] / (high - low)));
  const [across, up] = film.limits.map(([low, high], i) => {
    const half = room[i] / scale / 2;
    const slack = Math.max(0, 0.95 * half - (body?.[2] ?? 0));
    let middle = (low + high) / 2;
    if (Number.isFinite(body?.[i])) middle = clamp(middle, body[i] - slack, body[i] + slack);
    return [middle - half, middle + half];
  });
  const place = (x, y) => [MARGIN.left + (x - across[0]) * scale, MARGIN.top + (up[1] - y) * scale];
  return { room, scale, across, up, place };
}

function drawAxes(context, { room, across, up, place }) {
  const bottom = MARGIN.top + room[1];
  Object.assign(context, { font: `11px ${FONT}`, fillStyle: SOFT, textBaseline: "middle" });
  context.textAlign = "right";
  for (const y of roundNumbers(...up, 5)) {
    stroke(context, across.map((x) => place(x, y)), "#eef0f3", 1);
    context.fillText(y, MARGIN.left - 5, place(0, y)[1]);
  }
  context.textAlign = "center";
  for (const x of roundNumbers(...across, 7)) {
    stroke(context, up.map((y) => place(x, y)), "#eef0f3", 1);
    context.fillText(x, place(x, 0)[0], bottom + 10);
  }
  context.fillText(film.axes[0], MARGIN.left + room[0] / 2, bottom + 24);
  context.rotate(-Math.PI / 2);
  context.fillText(film.axes[1], -MARGIN.top - room[1] / 2, 7);
  context.rotate(Math.PI / 2);
  context.beginPath();
  context.rect(MARGIN.left, MARGIN.top, ...room);
  context.clip();
}

function drawScenery(context, { place, scale }, shape, at) {
  const colour = film.kinds[shape.kind], faint = `${colour}59`;
  if (shape.shape === "Line") {
    const ends = [place(at(shape.x), at(shape.y)), place(at(shape.to_x), at(shape.to_y))];
    stroke(context, ends, colour, 2.5);
  } else if (shape.shape === "Disc") {
    disc(context, place(at(shape.x), at(shape.y)), Math.abs(at(shape.radius)) * scale, faint);
  } else {
    const [left, top] = place(at(shape.left), at(shape.top));
    const [right, bottom] = place(at(shape.right), at(shape.bottom));
    context.fillStyle = faint;
    context.fillRect(left, top, right - left, bottom - top);
  }
}

const bodiesOf = (scene) => scene.shapes.filter((shape) => shape.shape === "Body");
const trail = ({ place }, body, rows) =>
  range(0, rows).map((row) => place(numberAt(body.x, row), numberAt(body.y, row)));

function drawBody(context, view, body, at, row, colour) {
  const centre = view.place(at(body.x), at(body.y));
  const radius = Math.max(4, at(body.radius) * view.scale);
  stroke(context, [...trail(view, body, row + 1), centre], colour, 1.8, 0.75);
  disc(context, centre, radius, LIT, colour);
  if (body.heading === null) return;
  const heading = numberAt(body.heading, row); // an angle may wrap, so it is not interpolated
  const nose = [centre[0] + radius * Math.cos(heading), centre[1] - radius * Math.sin(heading)];
  stroke(context, [centre, nose], colour, 2);
}

function worldPanel(root) {
  const canvas = root.querySelector("canvas");
  let keyed;
  return {
    load() {},
    show({ take, scene, trial, row, between }) {
      const [context, width, height] = blank(canvas);
      const at = (value) => numberAt(value, row - scene.first, between);
      const bodies = bodiesOf(scene), [first] = bodies;
      const colourOf = (i) => (bodies.length > 1 ? film.palette[i % film.palette.length] : INK);
      const view = camera(width, height, first && [first.x, first.y, first.radius].map(at));
      drawAxes(context, view);
      for (const past of take.scenes.slice(Math.max(0, trial - GHOSTS), trial)) {
        for (const [i, body] of bodiesOf(past).entries()) {
          stroke(context, trail(view, body, past.stop - past.first), colourOf(i), 1, 0.15);
        }
      }
      for (const shape of scene.shapes) {
        const i = bodies.indexOf(shape);
        if (i < 0) drawScenery(context, view, shape, at);
        else drawBody(context, view, shape, at, row - scene.first, colourOf(i));
      }
      if (keyed === scene) return;
      keyed = scene;
      const labelled = scene.shapes.filter((shape) => shape.label);
      setKey(root.querySelector(".key"), new Map(labelled.map((s) => [s.label, film.kinds[s.kind]])));
    },
  };
}
