// The traces, each in a band of one Plotly chart. Only the cursor moves, so playing never replots.

const AXIS_HEIGHT = 24, SIDE = 8;
const PLOTLY_CONFIG = { displayModeBar: false, responsive: true, showTips: false };

function tracesPanel(root, seek) {
  const plot = root.querySelector(".plot"), cursor = root.querySelector(".cursor");
  const isNeuron = (column) => /^output_\d+$/.test(column);
  const colourOf = (column, i) =>
    film.takes[0].tables ? film.palette[i] : isNeuron(column) ? BLUE : INK;
  const readouts = film.traces.map(([column, label], i) => {
    const value = html("b", { "data-column": column, style: `color: ${colourOf(column, i)}` });
    root.querySelector(".labels").append(html("div", {}, html("span", { title: label }, label), value));
    return value;
  });
  root.querySelector(".stage").style.minHeight = `${34 * readouts.length + AXIS_HEIGHT}px`;
  setKey(root.querySelector(".key"), [...environments].map(([name, c]) => [name, `${c}66`]));

  /** A trace, shaded down to its zero. */
  function lines(take, column, i) {
    const values = take.columns.get(column);
    const bounds = take.tables ? [0, STATES] : isNeuron(column) && [0, 1];
    const [low, high] = bounds || extent([values, film.takes[0].columns.get(column)]);
    const height = (value) => 0.76 * (high > low ? (value - low) / (high - low) - 0.5 : 0) - i;
    const color = colourOf(column, i), zero = height(clamp(0, low, high));
    const base = { x: [0, take.time.at(-1)], y: [zero, zero], line: { width: 0 } };
    const curve = { x: take.time, y: values.map(height), line: { color, width: 1.2 } };
    const filled = { ...curve, fill: "tonexty", fillcolor: `${color}26` };
    return [base, filled].map((trace) => ({ ...trace, mode: "lines" }));
  }

  /** One path for all the trials of each environment, and one for their edges. */
  function backdrop(take) {
    const common = { type: "path", yref: "paper", layer: "below" };
    const path = (scenes, part) => scenes.map((scene) => part(...spanOf(take, scene))).join("");
    const shades = [...environments].map(([name, colour]) => ({
      ...common,
      path: path(take.scenes.filter((s) => s.environment === name), (a, b) => `M${a},0H${b}V1H${a}Z`),
      fillcolor: `${colour}1a`,
      line: { width: 0 },
    }));
    const edges = path(take.scenes.slice(1), (start) => `M${start},0V1`);
    const dotted = { ...common, path: edges, line: { color: "#9aa3ad", width: 1, dash: "2px,3px" } };
    return [...shades, dotted].filter((shape) => shape.path);
  }

  const width = () => plot.clientWidth - 2 * SIDE;
  let latest;

  function placeCursor() {
    const [low, high] = plot.layout.xaxis.range, share = (latest - low) / (high - low);
    cursor.hidden = share < 0 || share > 1;
    cursor.style.left = `${plot.offsetLeft + SIDE + share * width()}px`;
  }

  let pressed;
  plot.addEventListener("pointerdown", (event) => (pressed = event));
  // Plotly covers the page during a drag, so the release may land anywhere.
  addEventListener("pointerup", ({ clientX, clientY }) => {
    if (pressed && Math.hypot(clientX - pressed.clientX, clientY - pressed.clientY) < 4) {
      const [low, high] = plot.layout.xaxis.range;
      seek(low + ((clientX - plot.getBoundingClientRect().left - SIDE) / width()) * (high - low));
    }
    pressed = null;
  });

  return {
    load(take) {
      const first = !plot.layout;
      Plotly.react(plot, film.traces.flatMap(([column], i) => lines(take, column, i)), {
        margin: { l: SIDE, r: SIDE, t: 0, b: AXIS_HEIGHT, autoexpand: false },
        font: { family: FONT, size: 11, color: SOFT },
        xaxis: { showgrid: false, zeroline: false, ticks: "outside", ticklen: 3 },
        yaxis: { range: [0.5 - readouts.length, 0.5], visible: false, fixedrange: true },
        dragmode: matchMedia("(hover: none)").matches ? false : "zoom", // a finger should scroll
        hovermode: false,
        showlegend: false,
        shapes: backdrop(take),
        uirevision: take.life, // a zoom survives a change of agent, for comparing them
      }, { ...PLOTLY_CONFIG, doubleClick: "autosize" });
      if (first) plot.on("plotly_relayout", placeCursor);
    },
    show({ take, row, time }) {
      for (const readout of readouts) {
        readout.textContent = take.columns.get(readout.dataset.column)[row].toFixed(3);
      }
      const [low, high] = plot.layout.xaxis.range;
      if (time !== latest && (time < low || time > high)) {
        // Zoomed in, the chart turns its page to keep up.
        const start = clamp(time - 0.05 * (high - low), 0, take.time.at(-1) - (high - low));
        Plotly.relayout(plot, { "xaxis.range": [start, start + high - low] });
      }
      latest = time;
      placeCursor();
    },
  };
}
