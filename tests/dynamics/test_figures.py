import numpy as np
import pytest

from animat import dynamics
from animat.errors import InputError
from animat.report.dynamics import bifurcation_figure, phase_plane_figure, projection_figure


def legend(exhibit):
    return {text.get_text() for text in exhibit.figure.legends[0].get_texts()}


def test_bifurcation_figure_draws_what_the_diagrams_hold(oscillator, four_wells):
    diagrams = {
        "$oscillator": dynamics.bifurcations(oscillator, "light", (-2, 2)),
        "wells": dynamics.bifurcations(four_wells, "light", (-2, 2)),
    }
    exhibit = bifurcation_figure(diagrams, neurons=[2])
    assert exhibit.image("pdf").startswith(b"%PDF")
    assert legend(exhibit) >= {"stable", "unstable", "fold", "Hopf", "branch point"}
    assert set(exhibit.data.title) == set(diagrams)
    [hopf] = [line for line in exhibit.figure.axes[0].lines if line.get_label() == "Hopf"]
    expected = [(point.value, point.state[1]) for point in diagrams["$oscillator"].points]
    assert np.allclose(hopf.get_xydata(), expected)


def test_many_diagrams_wrap(switch):
    diagram = dynamics.bifurcations(switch, "light", (-2, 2))
    assert len(bifurcation_figure(dict.fromkeys("abcdefg", diagram)).figure.axes) == 7


@pytest.mark.parametrize("neurons", [1, 2, 4])
def test_projection_of_any_size(random_circuit, neurons):
    circuit = random_circuit(neurons, 0)
    diagrams = {f"to {x}": dynamics.bifurcations(circuit, "light", (x - 3, x)) for x in (0, 3)}
    exhibit = projection_figure(diagrams, {"life": np.linspace(0, np.ones(neurons), 7)})
    assert exhibit.image("png")
    assert (exhibit.figure.axes[0].name == "3d") == (neurons > 2)
    assert "life" in legend(exhibit) and (exhibit.data.title == "life").sum() == 7
    assert "(b) to 3" in exhibit.caption


def test_phase_plane_figure(oscillator, four_wells):
    cycle, wells = (
        phase_plane_figure(dynamics.phase_plane(each, resolution=12))
        for each in (oscillator, four_wells)
    )
    assert "cycle of period 29" in legend(cycle)
    assert legend(wells) >= {"saddle", "stable point", "basin of 4"}
    assert wells.image("pdf") and len(wells.data) == 144


def test_bad_input(switch, oscillator):
    one, two = (dynamics.bifurcations(each, "light", (0, 1)) for each in (switch, oscillator))
    for call, message in [
        (lambda: bifurcation_figure({}), "one or more titles"),
        (lambda: bifurcation_figure(one), "one or more titles"),
        (lambda: bifurcation_figure({"a": one, "b": two}), "cannot share"),
        (lambda: bifurcation_figure({"a": one}, [2]), "from 1 to 1"),
        (lambda: projection_figure({"a": two}, {"life": [[0]]}), r"needs \(rows, 2\)"),
        (lambda: phase_plane_figure(switch), "result of phase_plane"),
    ]:
        with pytest.raises(InputError, match=message):
            call()
