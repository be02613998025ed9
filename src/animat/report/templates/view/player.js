// The time cursor and its controls. Every panel shows the one moment that they choose.

const MOMENT_COLOURS = { event: "#e69f00", change: INK, choice: "#009e73" };
const panels = [];
const champions = [...film.takes.filter((each) => each.generation !== null), film.takes[0]];
let take, time = 0, playing = false, lastFrame, nextFrame, lastMoment;

function present() {
  const row = lastAtMost(take.time, Math.fround(time));
  const trial = take.scenes.findIndex((scene) => row < scene.stop), scene = take.scenes[trial];
  const gap = take.time[row + 1] - take.time[row];
  const between = row + 1 < scene.stop && gap ? clamp((time - take.time[row]) / gap, 0, 1) : 0;
  return { take, time, row, between, trial, scene };
}

function showStatus({ scene, row }) {
  const parts = [html("b", {}, scene.title)];
  if (scene.environment) parts.push(html("span", {}, `${scene.environment} environment`));
  if (scene.result && row >= scene.decided) {
    const verdict = scene.right === null ? "" : scene.right ? "right" : "wrong";
    parts.push(html("span", { class: verdict }, scene.result + (verdict && `: ${verdict}`)));
  }
  $("#status").replaceChildren(...parts);

  const button = $("#moments").children[take.moments.findLastIndex((each) => each.row <= row)];
  if (button === lastMoment) return;
  lastMoment?.classList.remove("now");
  (lastMoment = button)?.classList.add("now");
  $("#moments").scrollLeft = (button?.previousSibling ?? button)?.offsetLeft ?? 0;
}

function seek(to) {
  time = clamp(to, 0, take.time.at(-1));
  const now = present();
  $("#scrub").value = time;
  $("#time").textContent = take.time[now.row].toFixed(take.tables ? 0 : 2);
  showStatus(now);
  for (const panel of panels) panel.show(now);
}

const seekRow = (row) => seek(take.time[clamp(row, 0, take.time.length - 1)]);

function frame(clock) {
  // A long gap means that the tab was hidden, and should not skip the life.
  const seconds = clamp((clock - lastFrame) / 1000, 0, 0.25);
  lastFrame = clock;
  seek(time + seconds * film.pace * $("#speed").value);
  if (time >= take.time.at(-1)) play(false);
  else nextFrame = requestAnimationFrame(frame);
}

function play(on) {
  if (on && time >= take.time.at(-1)) seek(0);
  cancelAnimationFrame(nextFrame);
  if (on) nextFrame = requestAnimationFrame(frame);
  [playing, lastFrame] = [on, performance.now()];
  $("#play").textContent = on ? "Pause" : "Play";
}

function drawTimeline() {
  const end = take.time.at(-1) || 1, percent = (when) => `${(100 * when) / end}%`;
  const trials = take.scenes.map((scene) => {
    const [start, stop] = spanOf(take, scene), colour = environments.get(scene.environment) ?? SOFT;
    return html("span", { style: `left: ${percent(start)}; width: ${percent(stop - start)}; background: ${colour}` });
  });
  const marks = take.moments.map(({ row, kind }) =>
    html("i", { style: `left: ${percent(take.time[row])}; background: ${MOMENT_COLOURS[kind]}` }));
  $("#strip").replaceChildren(...trials, ...marks);
  $("#scrub").max = end;
  $("#jumps").hidden = !film.takes.some((each) => each.moments.length);
  $("#moments").replaceChildren(...take.moments.map(({ row, label, kind }) => {
    const button = html("button", {}, dot(MOMENT_COLOURS[kind]), label);
    button.addEventListener("click", () => seekRow(row));
    return button;
  }));
}

/** The time is kept, so that the same moment can be compared between agents. */
function choose(chosen) {
  take = chosen;
  const ancestor = take.generation !== null;
  $("#life").value = take.life;
  $("#condition").value = take.condition;
  $("#champion").value = ancestor ? champions.indexOf(take) : champions.length - 1;
  $("#generation").textContent = ancestor ? `generation ${take.generation.toLocaleString("en")}` : "final agent";
  $("#fitness").textContent = take.fitness;
  drawTimeline();
  for (const panel of panels) panel.load(take);
  seek(time);
}

function addPanel(selector, make) {
  if (!$(selector)) return;
  const panel = make($(selector), seek);
  panel.load(take);
  panel.show(present());
  panels.push(panel);
}

function wireControls() {
  for (const name of ["life", "condition"]) {
    const values = new Set(film.takes.map((each) => each[name]));
    $(`#${name}`).append(...[...values].map((value) => html("option", { value }, value)));
    $(`#${name}`).addEventListener("change", () =>
      choose(film.takes.find(({ life, condition }) =>
        life === Number($("#life").value) && condition === $("#condition").value)));
  }
  $("#evolution").hidden = champions.length < 2;
  $("#champion").max = champions.length - 1;
  $("#champion").addEventListener("input", ({ target }) => choose(champions[target.value]));
  $("#scrub").addEventListener("input", ({ target }) => seek(Number(target.value)));
  $("#play").addEventListener("click", () => play(!playing));
  // After a click with the pointer, space should play, and not press the same button again.
  addEventListener("click", ({ detail, target }) => detail && target.closest("button")?.blur());
  addEventListener("resize", () => seek(time));
}

function wireKeys() {
  const hop = (rows, way) => {
    const { row } = present();
    seekRow((way > 0 ? rows.find((each) => each > row) : rows.findLast((each) => each < row)) ?? row);
  };
  const step = (way, byTrial) => {
    play(false);
    if (byTrial) hop(take.scenes.map((scene) => scene.first), way);
    else seekRow(present().row + way);
  };
  const faster = (way) => {
    $("#speed").selectedIndex = clamp($("#speed").selectedIndex + way, 0, $("#speed").length - 1);
  };
  const actions = {
    " ": () => play(!playing),
    ArrowLeft: (shift) => step(-1, shift),
    ArrowRight: (shift) => step(1, shift),
    "[": () => hop(take.moments.map((moment) => moment.row), -1),
    "]": () => hop(take.moments.map((moment) => moment.row), 1),
    "-": () => faster(-1),
    "+": () => faster(1),
    "=": () => faster(1),
    Home: () => seek(0),
    End: () => seek(Infinity),
  };
  addEventListener("keydown", (event) => {
    const { key, target } = event;
    // A control that has the focus keeps the keys that it needs.
    const needed = key === " " ? target.matches("summary, button") : target.matches("#champion");
    if (!actions[key] || needed || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    actions[key](event.shiftKey);
  });
}

const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));

wireControls();
wireKeys();
choose(film.takes[0]);
addPanel("#world", worldPanel);
addPanel("#circuit", circuitPanel);
addPanel("#machine", machinePanel);
addPanel("#tables", tablesPanel);
await painted();
performance.mark("playable");
// Plotly takes a moment to start, and WebGL another, so what needs neither is shown first.
document.head.append(html("script", {}, await inflate("plotly").text()));
addPanel("#traces", tracesPanel);
await painted();
performance.mark("traces");
addPanel("#space", spacePanel);
await painted();
performance.mark("complete");
document.body.dataset.ready = "";
// In a notebook it waits to be asked.
if (!time && self === top && !matchMedia("(prefers-reduced-motion)").matches) play(true);
