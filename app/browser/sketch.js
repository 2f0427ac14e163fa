// Without a fast GPU, Plotly cannot redraw thousands of points ten times a second. While a map is in motion and
// nobody is pointing at it, its points are painted here instead, over Plotly's own axes. Plotly takes over again
// when the map settles or the pointer moves. chart.py puts this file in front of chart.js.

const SLOW_MS = 20
const POINTER_REST_MS = 1500

function canSketch(view, data, layout) {
  const frames = layout.meta.frames ?? []
  return (
    (view.cost ?? Infinity) > SLOW_MS &&
    performance.now() - view.pointed > POINTER_REST_MS &&
    frames.some(frame => frame && !frame.settled) &&
    data.every(trace => trace.type === "scattergl" && !trace.marker.coloraxis)
  )
}

// What a sketch cannot change: the legend, the axes and the theme.
function outline(data, layout) {
  const legend = data.filter(trace => trace.showlegend).map(trace => trace.name)
  return JSON.stringify([legend, layout.width, layout.height, layout.uirevision, layout.paper_bgcolor, layout.annotations?.length])
}

// The traces without their points, for Plotly to draw the axes and the legend from.
function hollow(data) {
  return data.map(trace => ({ ...trace, type: "scatter", x: [null], y: [null], customdata: undefined, selectedpoints: undefined }))
}

function pen(width, height) {
  return Object.assign(document.createElement("canvas"), { width, height }).getContext("2d", { willReadFrequently: true })
}

const stamps = {}

function dot({ color, size, symbol }, scale) {
  const side = Math.ceil(size * scale) + 2
  const stamp = pen(side, side)
  stamp.fillStyle = stamp.strokeStyle = color
  stamp.arc(side / 2, side / 2, (size * scale) / 2, 0, 2 * Math.PI)
  if (symbol === "circle-open") stamp.stroke()
  else stamp.fill()
  return stamp.getImageData(0, 0, side, side)
}

// Blending pixels by hand is ten times as fast as a drawImage for each point.
function press(image, stamp, left, top, opacity) {
  if (!(left >= 0 && top >= 0 && left + stamp.width <= image.width && top + stamp.width <= image.height)) return
  const { data: to, width } = image
  const { data: from, width: side } = stamp
  for (let row = 0, s = 0; row < side; row++) {
    for (let column = 0, t = 4 * ((top + row) * width + left); column < side; column++, s += 4, t += 4) {
      const alpha = (from[s + 3] / 255) * opacity
      if (alpha) for (let channel = 0; channel < 3; channel++) to[t + channel] += alpha * (from[s + channel] - to[t + channel])
    }
  }
}

function sketch(view, data, layout) {
  const { plot } = view
  const scale = Math.min(2, window.devicePixelRatio)
  if (!view.sketch) {
    view.sketch = pen(layout.width * scale, layout.height * scale).canvas
    view.sketch.style.cssText = "position: absolute; inset: 0; width: 100%; height: 100%; pointer-events: none"
    plot.append(view.sketch)
  }
  const sheet = view.sketch.getContext("2d")
  sheet.fillStyle = layout.paper_bgcolor
  for (const panel of new Set(data.map(trace => trace.xaxis))) {
    const { left, top, width, height, x, y } = panelOf(plot, panel)
    const box = [left + 1, top + 1, width - 2, height - 2].map(side => Math.round(side * scale))
    sheet.fillRect(...box)
    const image = sheet.getImageData(...box)
    for (const trace of data.filter(({ xaxis }) => xaxis === panel)) {
      const [xs, ys, stamp] = [decoded(trace.x), decoded(trace.y), (stamps[JSON.stringify([trace.marker, scale])] ??= dot(trace.marker, scale))]
      const lit = trace.selectedpoints && new Set(trace.selectedpoints)
      const corner = pixels => Math.round((pixels - 1) * scale - stamp.width / 2)
      for (let i = 0; i < xs.length; i++) {
        const { opacity } = lit && !lit.has(i) ? trace.unselected.marker : trace.marker
        press(image, stamp, corner(x(xs[i])), corner(y(ys[i])), opacity)
      }
    }
    sheet.putImageData(image, box[0], box[1])
  }
  layout.annotations.forEach(({ text }, index) => retitle(plot, index, text))
  plot.layout.meta = layout.meta
}
