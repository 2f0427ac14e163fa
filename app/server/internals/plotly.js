// What the charts need from Plotly's private layout. chart.py puts this file in front of the charts' own.

// A panel as it was drawn: its box within the plot, and where a pair of values lies within that box.
function panelOf(plot, xaxis) {
  const [across, up] = ["xaxis", "yaxis"].map(axis => plot._fullLayout[xaxis.replace("x", axis)])
  const box = { left: across._offset, top: up._offset, width: across._length, height: up._length }
  return { ...box, x: value => across.l2p(value), y: value => up.l2p(value) }
}

// The traces with their arrays decoded, in the order of plot.data.
const drawnTraces = plot => plot._fullData

// A title is a name in bold and then its epoch. Asking Plotly to change it would redraw every point.
function retitle(plot, index, text) {
  const title = plot.querySelector(`.annotation[data-index="${index}"] text`)
  if (title && text.includes("</b> ")) title.lastChild.textContent = text.split("</b>")[1]
  plot.layout.annotations[index].text = text
}

// The legend's entries from first to last, each with the index of its trace.
function legendEntries(plot) {
  return [...plot.querySelectorAll(".legend .traces")].map(entry => ({ entry, index: entry.__data__[0].trace.index }))
}

// Browsers allow only a few WebGL contexts, and are slow to reclaim them.
function releaseWebGL(plot) {
  for (const layer of plot._fullLayout?._glcanvas?.data() ?? []) layer.regl?._gl.getExtension("WEBGL_lose_context")?.loseContext()
}
