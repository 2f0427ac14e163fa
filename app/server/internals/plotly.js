// What the charts need from Plotly's private layout. server/page.py puts this file in front of those in browser/.

// A panel as it was drawn: its box within the plot, and where a pair of values lies within that box.
function panelOf(plot, xaxis) {
  const [across, up] = ["xaxis", "yaxis"].map(axis => plot._fullLayout[xaxis.replace("x", axis)])
  const box = { left: across._offset, top: up._offset, width: across._length, height: up._length }
  return { ...box, x: value => across.l2p(value), y: value => up.l2p(value) }
}

// The traces with their arrays decoded, in the order of plot.data.
const drawnTraces = plot => plot._fullData

// The legend's entries from first to last, each with the index of its trace.
function legendEntries(plot) {
  return [...plot.querySelectorAll(".legend .traces")].map(entry => ({ entry, index: entry.__data__[0].trace.index }))
}
