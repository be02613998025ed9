// A valency agent's Q-table: for each drive, the value of each behaviour in each state.

const STATES = 10, BEHAVIOURS = 3;

function tablesPanel(root) {
  const drives = film.traces.map(([name]) => {
    const heads = range(0, STATES).map((state) => html("th", {}, state + 1));
    const effects = range(0, BEHAVIOURS).map(() => html("th"));
    const cells = effects.map(() => heads.map(() => html("td")));
    const rows = effects.map((effect, i) => html("tr", {}, effect, ...cells[i]));
    const table = html("table", {}, html("tr", {}, html("th", {}, name), ...heads), ...rows);
    root.querySelector(".scroll").append(table);
    return { name, heads, effects, cells };
  });

  return {
    load() {},
    show({ take, scene, row }) {
      const { values, snapshot, effects } = take.tables, size = STATES * BEHAVIOURS;
      for (const [d, drive] of drives.entries()) {
        const start = (snapshot[row] * drives.length + d) * size;
        const table = values.subarray(start, start + size), [low, high] = extent([table]);
        for (const [i, head] of drive.effects.entries()) {
          head.textContent = `${i}: ${effects[scene.environment][i]}`;
        }
        for (const [state, head] of drive.heads.entries()) {
          head.classList.toggle("now", Math.ceil(take.columns.get(drive.name)[row]) === state + 1);
          const options = table.subarray(state * BEHAVIOURS, (state + 1) * BEHAVIOURS);
          const [worst, best] = extent([options]);
          for (const [i, value] of options.entries()) {
            const cell = drive.cells[i][state], share = (value - low) / (high - low || 1);
            cell.textContent = Math.abs(value) < 1 ? value.toFixed(2) : value.toPrecision(3);
            cell.style.background = `color-mix(in srgb, ${BLUE} ${5 + 95 * share}%, #fff)`;
            cell.style.color = share > 0.65 ? "#fff" : INK;
            cell.classList.toggle("best", value === best && best > worst);
          }
        }
      }
    },
  };
}
