// A figure from figures/maps.py. Plotly draws its axes and legend, and paint.js its points, which glide from one
// frame to the next. A node's `place` is its index in the cast.

const FRAME_MS = 22 // so that a 60 Hz screen gets every second frame
const GLIDE_MS = 180 // to a frame that is not one of a series

const calm = () => matchMedia("(prefers-reduced-motion: reduce)").matches

function decoded(array) {
  if (array?.bdata === undefined) return array
  const text = atob(array.bdata)
  const bytes = new Uint8Array(text.length)
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i)
  return new { f4: Float32Array, i4: Int32Array, u2: Uint16Array, u1: Uint8Array }[array.dtype](bytes.buffer)
}

function readCast(source) {
  const cast = JSON.parse(source)
  const rows = decoded(cast.rows)
  const places = new Int32Array((rows.at(-1) ?? 0) + 1)
  rows.forEach((row, place) => (places[row] = place))
  const edges = cast.edges.map(ends => Int32Array.from(decoded(ends) ?? [], row => places[row]))
  return { ...cast, source, rows, places, edges, labels: decoded(cast.labels) }
}

const panelNumber = trace => Number(trace.xaxis?.slice(1) || 1) - 1
const axisName = number => `x${number ? number + 1 : ""}`

// The figure without its points and its words, which is all that Plotly has to draw.
function hollow({ data, layout }, dragging) {
  const axes = data.filter(trace => !trace.marker)
  const entries = data.filter(trace => trace.showlegend || trace.marker?.coloraxis).sort((a, b) => a.legendrank - b.legendrank)
  const traces = entries.map(({ marker: { color, coloraxis, symbol, opacity }, meta, name, showlegend }) => {
    const marker = { color: coloraxis ? [layout.coloraxis.cmin] : Array.isArray(color) ? layout.font.color : color, coloraxis, symbol, opacity: opacity < 0.5 ? opacity : 1 }
    return { ...axes[0], mode: "markers", x: [null], y: [null], marker, meta: { group: meta.group }, name, showlegend }
  })
  const clear = "rgba(0,0,0,0)"
  const changes = { annotations: [], meta: undefined, hovermode: false, paper_bgcolor: clear, plot_bgcolor: clear }
  return { data: [...axes, ...traces], layout: { ...layout, ...changes, dragmode: dragging !== "lasso" && dragging } }
}

function readMarks(scene, traces, coloraxis) {
  const ramp = traces.some(trace => trace.marker.coloraxis) && shades(coloraxis.colorscale)
  const marks = traces.flatMap(({ marker, meta, selectedpoints, selected, unselected, ...trace }) => {
    const arrays = [trace.x, trace.y, trace.customdata, marker.color, marker.opacity, meta.predictions, meta.confidence]
    const [xs, ys, rows, colours, opacities, predictions, confidence] = arrays.map(decoded)
    const lit = selectedpoints && new Set(selectedpoints)
    const usual = typeof colours === "string" && stampOf(colours, marker.size, marker.symbol, scene.scale)
    const shade = value => ramp[Math.max(0, Math.min(31, Math.floor((32 * (value - coloraxis.cmin)) / (coloraxis.cmax - coloraxis.cmin))))]
    return Array.from(rows, (row, i) => {
      const isLit = lit?.has(i)
      const size = isLit && meta.group !== -1 ? selected.marker.size : marker.size
      return {
        place: scene.cast.places[row],
        x: xs[i],
        y: ys[i],
        size,
        stamp: usual && size === marker.size ? usual : stampOf(usual ? colours : marker.coloraxis ? shade(colours[i]) : colours[i], size, marker.symbol, scene.scale),
        opacity: lit ? (isLit ? selected : unselected).marker.opacity : (opacities[i] ?? opacities),
        isLit,
        isRing: meta.group === -1,
        prediction: predictions?.[i],
        confidence: confidence?.[i],
      }
    })
  })
  return scene.dimmed ? marks.sort((a, b) => a.isLit - b.isLit) : marks
}

// Takes a new figure, whose axes Plotly has drawn.
function stage(view, { data, layout }) {
  const { plot, cast } = view
  const scale = Math.min(2, window.devicePixelRatio)
  const dimmed = data.some(trace => trace.selectedpoints)
  const setting = JSON.stringify([layout.width, layout.height, layout.paper_bgcolor, scale, dimmed, view.only])
  if (view.scene?.setting !== setting || view.scene.cast !== cast) {
    const before = view.scene
    const sheet = pen(Math.round(layout.width * scale), Math.round(layout.height * scale))
    const lettering = layout.font.size - 1
    const words = element("div", { className: "gcn-words" })
    view.scene = plot.scene = { setting, cast, sheet, scale, dimmed, lettering, words, panels: [], glides: 0, arrived: -Infinity }
    Object.assign(view.scene, { paper: layout.paper_bgcolor, ink: layout.font.color, family: layout.font.family })
    before?.sheet.canvas.remove()
    before?.words.remove()
    plot.append(placed(sheet.canvas, layout), words)
  }
  const { scene } = view
  const pause = performance.now() - scene.arrived
  Object.assign(scene, { arrived: performance.now(), frames: layout.meta.frames, annotations: layout.annotations, selects: layout.dragmode === "lasso" })
  scene.panels = [...new Set(data.map(panelNumber))].map((number, index) => {
    const traces = data.filter(trace => trace.marker && panelNumber(trace) === number)
    return { ...scene.panels[index], number, edges: cast.edges[number], marks: readMarks(scene, traces, layout.coloraxis) }
  })
  aim(view, calm() ? 0 : pause < 1200 && scene.frames.some(frame => frame?.settled === false) ? Math.max(1.3 * pause, GLIDE_MS) : GLIDE_MS)
}

// Sends each point on its way to where the axes now put it.
function aim(view, milliseconds) {
  const { scene, plot } = view
  const boxes = scene.panels.map(({ number }) => panelOf(plot, axisName(number)))
  const moved = boxes.some((box, index) => JSON.stringify(box) !== JSON.stringify(scene.panels[index].box))
  if (moved) scene.sheet.clearRect(0, 0, scene.sheet.canvas.width, scene.sheet.canvas.height)
  for (const [index, panel] of scene.panels.entries()) {
    const box = boxes[index]
    const goal = new Float32Array(2 * scene.cast.rows.length).fill(NaN)
    for (const { place, x, y } of panel.marks) (goal[2 * place] = box.x(x)), (goal[2 * place + 1] = box.y(y))
    if (moved || !goal.every((value, i) => Object.is(value, panel.goal[i]))) {
      const from = milliseconds && panel.now?.some(Number.isFinite) ? panel.now.slice() : undefined
      Object.assign(panel, { box, goal, from, now: from ? panel.now : goal.slice(), began: performance.now() - FRAME_MS, milliseconds })
      if (moved || panel.edges.length) panel.backdrop = undefined
    }
    const points = panel.marks.filter(mark => !mark.isRing)
    const named = scene.dimmed ? points.filter(mark => mark.isLit) : points
    const wanted = named.length <= 60 && (scene.cast.named || scene.dimmed) ? named.sort((a, b) => a.place - b.place) : []
    panel.wanted = wanted.map(({ x, y, size, place }) => ({ x, y, size, place, name: scene.cast.names[place] }))
    const inPixels = panel.wanted.map(point => ({ ...point, x: box.x(point.x), y: box.y(point.y) }))
    const names = inPixels.length ? placeNames(inPixels, box, { size: scene.lettering, family: scene.family }) : []
    panel.names = names.map(name => ({ ...name, place: wanted[name.index].place }))
    panel.stale = true
  }
  writeWords(scene)
  view.unpoint?.()
  advance(view)
}

function advance(view) {
  const { scene } = view
  const time = performance.now()
  scene.painted = time
  scene.glides += scene.panels.some(panel => panel.from)
  for (const panel of scene.panels.filter(panel => panel.from || panel.stale)) {
    const { from, goal, now } = panel
    const share = Math.min(1, (time - panel.began) / panel.milliseconds)
    if (from) for (let i = 0; i < now.length; i++) now[i] = share < 1 ? from[i] + share * (goal[i] - from[i]) : goal[i]
    if (share === 1) panel.from = undefined
    paint(scene, panel)
    panel.stale = false
  }
  const next = () => {
    if (!view.plot.isConnected || !view.scene.panels.some(panel => panel.from)) return
    if (performance.now() - view.scene.painted >= FRAME_MS) advance(view)
    else view.frame = requestAnimationFrame(next)
  }
  cancelAnimationFrame(view.frame)
  view.frame = requestAnimationFrame(next)
}

// Titles change with every frame, and Plotly would draw everything again for that. The server has escaped their text.
function writeWords(scene) {
  const titles = scene.annotations.filter(({ name }) => name === "title")
  const written = scene.panels.flatMap(({ number, box }, index) => {
    const own = scene.annotations.filter(({ xref }) => xref === `${axisName(number)} domain`)
    return [titles[index], ...own].map(({ name, text, font }) => {
      const top = { title: box.top - 1.5 * font.size, message: box.top + 0.42 * box.height, note: box.top + box.height - 1.5 * font.size }[name]
      const line = placed(element("div", { className: name, innerHTML: text }), { left: box.left, top, width: box.width })
      line.style.fontSize = `${font.size}px`
      if (name === "title") line.title = line.textContent
      return line
    })
  })
  scene.words.replaceChildren(...written)
}

// The whole figure, with its edges and names, for Plotly to make a picture of.
function unpainted({ data, layout }, { cast, panels }) {
  const [number, where] = [panelNumber(data[0]), new Map()]
  for (const trace of data.filter(trace => trace.marker)) {
    const [xs, ys] = [trace.x, trace.y].map(decoded)
    decoded(trace.customdata).forEach((row, i) => where.set(cast.places[row], [xs[i], ys[i]]))
  }
  const on = { xaxis: data[0].xaxis, yaxis: data[0].yaxis, showlegend: false }
  const along = points => ({ x: points.map(point => point?.[0] ?? null), y: points.map(point => point?.[1] ?? null) })
  const ends = Array.from(cast.edges[number]).flatMap((place, end) => (end % 2 ? [where.get(place), null] : [where.get(place)]))
  const edges = { ...on, ...along(ends), mode: "lines", line: edgeStyle(ends.length / 3, layout.width) }
  const { wanted } = panels.find(panel => panel.number === number)
  const withRoomBelow = { ...layout, margin: { ...layout.margin, b: 70 } } // about what the legend will take
  const named = withNames({ data: [edges, ...data], layout: withRoomBelow }, wanted, axisName(number))
  return { data: named.data, layout: { ...named.layout, margin: layout.margin } }
}
