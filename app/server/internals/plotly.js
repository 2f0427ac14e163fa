// What the charts need from Plotly's private layout. server/page.py puts this file in front of those in browser/.

const axesOf = (plot, xaxis) => ["xaxis", "yaxis"].map(axis => plot._fullLayout[xaxis.replace("x", axis)])

// A panel as it was drawn: its box within the plot, and where a pair of values lies within that box.
function panelOf(plot, xaxis) {
  const [across, up] = axesOf(plot, xaxis)
  const box = { left: across._offset, top: up._offset, width: across._length, height: up._length }
  return { ...box, x: value => across.l2p(value), y: value => up.l2p(value) }
}

// The traces with their arrays decoded, in the order of plot.data.
const drawnTraces = plot => plot._fullData

// The legend's entries from first to last, each with the index of its trace.
function legendEntries(plot) {
  return [...plot.querySelectorAll(".legend .traces")].map(entry => ({ entry, index: entry.__data__[0].trace.index }))
}

// Gives each line of the plot new points, in a twentieth of the time that Plotly.react takes. It knows nothing of them.
function redrawLines(plot, lines) {
  for (const group of plot.querySelectorAll(".scatterlayer .trace")) {
    const { index, xaxis } = group.__data__[0].trace
    const [across, up] = axesOf(plot, xaxis)
    const { x, y } = lines[index]
    const points = Array.from(x, (value, i) => [across.c2p(value), up.c2p(y[i])]).filter(point => point.every(Number.isFinite))
    group.querySelector(".js-line")?.setAttribute("d", `M${points.join("L")}`)
  }
}
