// The state space. Plotly holds what is still: the equilibria, and the whole life's trajectory.
// Replotting a 3-D scene undoes a drag, so what moves is drawn on a canvas that lies over it.

/** Plotly reads some tags in its labels. */
const asText = (name) => name.replace(/[&<>]/g, (letter) => `&#${letter.charCodeAt(0)};`);

const transformed = (matrix, vector) =>
  vector.map((_, i) => vector.reduce((sum, value, j) => sum + matrix[4 * j + i] * value, 0));

function spacePanel(root) {
  const plot = root.querySelector(".plot"), canvas = root.querySelector("canvas");
  const numbers = range(1, film.circuits[0].places.length + 1);
  const columns = ["state", "output"].flatMap((kind) => numbers.map((i) => `${kind}_${i}`));
  const labelOf = (column) => column.replace("_", " ");
  const telling = film.telling.map((i) => `state_${i}`);
  const pickers = [...telling, "output_1", "output_1"].slice(0, 3).map((chosen, i) => {
    const options = columns.map((column) => html("option", { value: column }, labelOf(column)));
    const picker = html("select", { "aria-label": `${"xyz"[i]} axis` }, ...options);
    picker.value = chosen;
    picker.addEventListener("change", () => replot(shown));
    return picker;
  });
  root.querySelector(".axes").append(...pickers);

  const titles = [...new Set(film.branches.map((branch) => branch.title))];
  const colourOf = (title) => film.palette[titles.indexOf(title) % film.palette.length];
  const inSpace = (valuesOf) =>
    Object.fromEntries(pickers.map(({ value }, i) => ["xyz"[i], valuesOf(value)]));
  let shown, latest, painted;

  function branchLine(branch) {
    const { title, stable, vary, values } = branch;
    const describe = (value) =>
      `${asText(title)}: ${stable ? "stable" : "unstable"}<br>${asText(vary)} = ${value.toPrecision(3)}`;
    return {
      type: "scatter3d",
      ...inSpace((column) => {
        const [kind, number] = column.split("_");
        return branch[`${kind}s`][number - 1];
      }),
      // Markers round the ends, and keep a very short branch in sight.
      mode: stable ? "lines+markers" : "lines",
      marker: { color: colourOf(title), size: 3.5 },
      line: { color: colourOf(title), width: stable ? 7 : 3, dash: stable ? "solid" : "dash" },
      text: Array.from(values, describe),
      hoverinfo: "text",
    };
  }

  function replot(take) {
    const own = take.generation === null;
    const path = {
      type: "scatter3d",
      ...inSpace((column) => take.columns.get(column)),
      mode: "lines",
      line: { color: "#b4bcc5", width: 1.5 },
      hoverinfo: "skip",
    };
    const axis = (i) => ({
      title: { text: labelOf(pickers[i].value) },
      gridcolor: LINE,
      zeroline: false,
      nticks: 5,
      showspikes: false,
    });
    const far = 1.5 * Math.max(1, (1.35 * plot.clientHeight) / plot.clientWidth);
    const opening = { eye: { x: far, y: -far, z: 0.4 * far }, center: { z: -0.2 } };
    const camera = scene()?.glplot ? scene().getCamera() : opening;
    Plotly.react(plot, [path, ...(own ? film.branches.map(branchLine) : [])], {
      margin: { l: 0, r: 0, t: 0, b: 0 },
      font: { family: FONT, size: 11, color: SOFT },
      showlegend: false,
      scene: { xaxis: axis(0), yaxis: axis(1), zaxis: axis(2), aspectmode: "cube", camera },
    }, { ...PLOTLY_CONFIG, scrollZoom: false });
    setKey(root.querySelector(".key"), own ? titles.map((title) => [title, colourOf(title)]) : []);
    root.querySelector(".note").textContent = own
      ? "Grey is the life, and black this trial. Colours are the intact circuit’s equilibria, dashed if unstable."
      : "Grey is the life, and black this trial. Equilibria are found for the final agent alone.";
    shown = take;
    painted = null;
  }

  // Plotly has no public way to ask where a point is on the screen.
  const scene = () => plot._fullLayout?.scene._scene;

  function paint() {
    requestAnimationFrame(paint);
    const matrices = latest && scene()?.glplot?.cameraParams; // there are none without WebGL
    if (!matrices) return;
    const { model, view, projection } = matrices, { take, scene: trial, row, between } = latest;
    const picture = [latest.time, model, view, projection].join();
    if (picture === painted) return;
    painted = picture;
    const [context, width, height] = blank(canvas);
    const place = (i, further = 0) => {
      const point = pickers.map(({ value }, axis) =>
        numberAt(take.columns.get(value), i, further) * scene().dataScale[axis]);
      const [x, y, , w] = [model, view, projection].reduce((v, m) => transformed(m, v), [...point, 1]);
      return [(width * (1 + x / w)) / 2, (height * (1 - y / w)) / 2];
    };
    const here = place(row, between);
    stroke(context, [...range(trial.first, row + 1).map((i) => place(i)), here], INK, 1.8);
    disc(context, here, 6, LIT, INK);
  }
  requestAnimationFrame(paint);

  return { load: replot, show: (now) => (latest = now) };
}
