// What every panel shares. These scripts are joined into one module, in view.html's order.
// A panel has `load(take)`, called when the life changes, and `show(now)`, called at each frame.

const INK = "#1a1a1a", SOFT = "#586069", LINE = "#dde1e6", BLUE = "#0072b2", RED = "#d55e00";
const LIT = "#ffd75e";
const FONT = "system-ui, sans-serif";

const $ = (selector) => document.querySelector(selector);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

function inflate(name) {
  const letters = atob($(`#packed-${name}`).textContent), bytes = new Uint8Array(letters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = letters.charCodeAt(i);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate")));
}

async function unpack() {
  const numbers = await inflate("numbers").arrayBuffer();
  return JSON.parse(await inflate("film").text(), (_, value) =>
    value?.$floats ? new Float32Array(numbers, 4 * value.$floats[0], value.$floats[1]) : value,
  );
}

const film = await unpack();
// Names come from users, so they are keys of maps and never of objects.
const environments = new Map(film.environments);
for (const take of film.takes) take.columns = new Map(take.columns);

/** Strings among the children become text, never markup. */
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}
const html = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const dot = (colour) => html("i", { style: `background: ${colour}` });

function setKey(element, entries) {
  const items = [...entries].map(([label, colour]) => html("span", {}, dot(colour), label));
  element.replaceChildren(...items);
}

/** The least and greatest finite values in some arrays. */
function extent(arrays) {
  let low = Infinity, high = -Infinity;
  for (const values of arrays) {
    for (const value of values) {
      if (!Number.isFinite(value)) continue;
      low = Math.min(low, value);
      high = Math.max(high, value);
    }
  }
  return low <= high ? [low, high] : [0, 0];
}

/** The last index whose value is at most `value`, or else 0. */
function lastAtMost(sorted, value) {
  let low = 0, high = sorted.length - 1;
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (sorted[middle] <= value) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** A canvas's context, cleared and sharp, with its width and height in CSS pixels. */
function blank(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.lineJoin = context.lineCap = "round";
  return [context, width, height];
}

function stroke(context, points, colour, width, alpha = 1) {
  Object.assign(context, { strokeStyle: colour, lineWidth: width, globalAlpha: alpha });
  context.beginPath();
  for (const [x, y] of points) context.lineTo(x, y);
  context.stroke();
  context.globalAlpha = 1;
}

function disc(context, [x, y], radius, fill, edge) {
  Object.assign(context, { fillStyle: fill, strokeStyle: edge ?? "transparent", lineWidth: 2 });
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  context.fill();
  context.stroke();
}

const range = (start, stop) => Array.from({ length: stop - start }, (_, i) => start + i);

/** When a trial starts and ends. */
const spanOf = ({ time }, scene) => [time[scene.first], time[scene.stop] ?? time.at(-1)];
