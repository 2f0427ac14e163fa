// Draws a Plotly figure in place. chart.py sends three lines of JSON: the options, {data, layout}, and a scene's cast.
// layout.meta may hold `narrow` (layout changes for a phone), `panels` (their number), `about` (what a panel on its
// own adds to its title), `names`, `waves` and `typed`.

const INK = '"#010203"' // these two stand for the theme's colours; see figures/style.py
const PAPER = '"#fefdfc"'
const NARROW = 640

const views = new Map()

// server/page.py puts the script in the page.
function plotlyLoaded() {
  return window.Plotly ?? new Promise(resolve => document.getElementById("gcn-plotly").addEventListener("load", resolve))
}

function merge(target, changes) {
  for (const [key, value] of Object.entries(changes)) {
    if (value && typeof value === "object" && target[key] && typeof target[key] === "object") merge(target[key], value)
    else target[key] = value
  }
}

function themeOf(plot) {
  const style = getComputedStyle(plot)
  return ["text-color", "background-color", "font"].map(name => style.getPropertyValue(`--st-${name}`).trim())
}

function themed(view) {
  const [ink, paper, family] = themeOf(view.plot)
  const figure = JSON.parse(view.figure.replaceAll(INK, JSON.stringify(ink)).replaceAll(PAPER, JSON.stringify(paper)))
  figure.layout.font.family = family
  figure.layout.meta ??= {}
  return figure
}

// The figure for the room that it has: the page, a phone, or the whole screen.
function fitted(view) {
  const { plot } = view
  let figure = themed(view)
  view.factor = 1
  if (view.only !== undefined) {
    view.factor = Math.max(1, 1.15 * growth(plot.clientWidth, plot.clientHeight))
    const height = Math.min(plot.clientHeight, view.cast ? 1.5 * plot.clientWidth : 2 * view.factor * figure.layout.height)
    figure = grown(onlyPanel(figure, view.only, view.options.description), view.factor)
    figure.layout.height = height
  } else if (window.innerWidth < NARROW) {
    merge(figure.layout, { font: { size: 11 }, ...figure.layout.meta.narrow })
    for (const trace of figure.data) if (trace.type === "heatmap" && trace.text?.[0].length > 6) Object.assign(trace, { texttemplate: "", showscale: true })
  }
  figure.layout.width = plot.clientWidth
  return figure.layout.meta.names ? withNames(figure, figure.layout.meta.names) : figure
}

function listen(view) {
  const { plot } = view
  const send = event => {
    if (event.cell && view.typed) typeInto(view, event.cell, send)
    else if (view.options.listens) view.trigger("event", event)
  }
  listenToKeys(view, send)
  if (view.cast) listenToPointer(view, send)
  else if (hasEdges(plot)) listenToPicking(view, send)
  for (const name of ["plotly_relayouting", "plotly_relayout"]) plot.on(name, () => view.scene && aim(view, 0))
  // Plotly reports a tap twice: once for the touch, and once for the mouse events that the browser makes of it.
  let pressed = false
  plot.addEventListener("pointerdown", () => (pressed = true), true)
  function sendOnce(event) {
    if (pressed) send(event)
    pressed = false
  }
  plot.on("plotly_click", ({ points: [point] }) => {
    sendOnce({ kind: "click", value: point.customdata, cell: point.data.type === "heatmap" ? point.pointNumber : undefined })
  })
  plot.on("plotly_legendclick", ({ data, curveNumber }) => {
    const group = data[curveNumber].meta?.group
    if (group !== undefined) sendOnce({ kind: "legend", value: group })
    return group === undefined
  })
}

function offerTools(view, { data, layout }) {
  const { plot } = view
  const numbers = view.only === undefined ? [...Array(layout.meta.panels ?? 1).keys()] : [view.only]
  const boxes = numbers.map(number => (data.some(trace => panelNumber(trace) === number) ? panelOf(plot, axisName(number)) : undefined))
  const offer = JSON.stringify([boxes, view.only, view.dragging, Boolean(view.waves?.length)])
  if (offer === view.offer) return
  view.offer = offer
  const drags = { lasso: "Lasso", zoom: "Zoom", pan: "Pan" }
  const drag = name => tool(name, drags[name], () => ((view.chosen = name), schedule(view)), name === view.dragging)
  const reset = () => (Object.assign(view, { resets: (view.resets ?? 0) + 1, chosen: undefined }), schedule(view))
  // Until one zooms, more tools would only cover a narrow panel's title.
  const dragTools = () =>
    view.dragging === "lasso" ? [drag("zoom")] : [...[...new Set([layout.dragmode, "zoom", "pan"])].map(drag), tool("reset", "Show all", reset)]
  const filled = () => {
    if (filling?.target !== plot) view.only = undefined
    schedule(view)
  }
  const rows = numbers.flatMap((number, index) => {
    const box = boxes[index]
    if (!box) return []
    const tools = [
      ...(view.dragging ? dragTools() : []),
      ...(view.waves?.length ? [tool("again", "Play the messages again", () => playWaves(view))] : []),
      pictureTool(plot, `${view.options.name}${number ? `-${number + 1}` : ""}`, (...size) => panelPicture(view, number, ...size)),
      fillTool(plot, filled, () => (view.only = number)),
    ]
    const right = numbers.length > 1 ? box.left + box.width - 1 : layout.width
    return placed(element("div", { className: "gcn-tools" }, ...tools), { left: right, top: Math.max(0, box.top - 27) })
  })
  if (rows.length) toolbar(plot, rows)
  plot.onmousemove = ({ clientX }) => {
    const near = rows.find(row => row.getBoundingClientRect().right >= clientX)
    for (const row of rows) row.classList.toggle("near", row === near)
  }
}

async function draw(view) {
  const { plot } = view
  if (!plot.isConnected || !plot.clientWidth) return
  const { description, listens } = view.options
  const room = view.only === undefined ? plot.clientWidth : [plot.clientWidth, plot.clientHeight, view.only]
  const state = [view.figure, view.cast, String([themeOf(plot), room, view.chosen, view.resets, view.live])]
  if (view.state?.every((part, index) => part === state[index])) return

  const figure = fitted(view)
  const { meta, dragmode, height } = figure.layout
  const playing = JSON.stringify([meta.waves, room])
  Object.assign(view, { waves: meta.waves, typed: meta.typed, dragging: !matchMedia("(pointer: coarse)").matches && dragmode && (view.chosen ?? dragmode) }) // a finger scrolls
  if (view.resets) figure.layout.uirevision += ` ${view.resets}`
  plot.style.height = view.only === undefined ? `${height}px` : ""
  plot.ariaLabel = listens ? `${description}. The arrow keys move about it, and Enter chooses.` : description
  plot.tabIndex = listens ? 0 : -1
  await plotlyLoaded()
  const { data, layout } = view.cast ? hollow(figure, view.dragging) : figure
  const growing = view.live && !plot.matches(":hover") && data.every(trace => trace.mode === "lines" && trace.y.bdata)
  const outline = JSON.stringify(view.cast ? [data, layout] : growing && layout)
  if (outline !== view.outline || !(view.cast || growing)) {
    await window.Plotly.react(plot, data, layout, { displayModeBar: false, showTips: false, doubleClick: "reset" })
  } else if (growing) redrawLines(plot, data.map(({ x, y }) => ({ x: decoded(x), y: decoded(y) })))
  if (view.cast) stage(view, figure)
  else view.unpoint?.()
  if (!view.state) listen(view)
  if (!calm() && playing !== view.playing) playWaves(view)
  Object.assign(view, { state, outline, playing })
  offerTools(view, figure)
  view.placeRing()
  plot.dataset.draws = Number(plot.dataset.draws ?? 0) + 1
}

const painted = () => new Promise(resolve => requestAnimationFrame(() => setTimeout(resolve)))

// If figures arrive faster than they can be drawn, only the newest is.
function schedule(view) {
  if (view.waiting) return
  view.waiting = true
  const belowTheFold = view.plot.getBoundingClientRect().top > window.innerHeight - 100
  view.drawn = view.drawn
    .then(() => belowTheFold && painted().then(painted)) // what can be seen goes first
    .then(() => {
      view.waiting = false
      return draw(view)
    })
    .catch(error => view.plot.isConnected && console.error(error)) // a chart may be taken away as it is drawn
}

function newView() {
  const plot = element("div", { className: "gcn-chart", role: "figure" })
  const view = { plot, drawn: Promise.resolve(), resizes: new ResizeObserver(() => schedule(view)) }
  view.resizes.observe(plot)
  return view
}

function discard(view) {
  view.resizes.disconnect()
  window.Plotly?.purge(view.plot)
}

function chart({ data, parentElement, setTriggerValue }) {
  const [line, figure, cast] = new TextDecoder().decode(data).split("\n")
  const options = JSON.parse(line)
  let view = views.get(options.name)
  if (!options.update) {
    if (view?.plot.parentElement !== parentElement) {
      views.set(options.name, (view = newView()))
      parentElement.append(view.plot)
    }
    Object.assign(view, { options, trigger: setTriggerValue })
    if (cast !== "null" && cast !== view.cast?.source) view.cast = readCast(cast)
  }
  if (!view) return
  Object.assign(view, { figure, live: options.update })
  schedule(view)
  if (options.update) return
  return () => {
    if (parentElement.isConnected) return // Streamlit also cleans up after a call that newer data overtook
    if (views.get(options.name) === view) views.delete(options.name)
    view.plot.remove()
    setTimeout(discard, 1000, view) // not while the next page is being drawn
  }
}
