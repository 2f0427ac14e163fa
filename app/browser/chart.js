// Draws a Plotly figure in place. chart.py sends two lines of JSON: the options, then {data, layout}.
// layout.meta may hold `narrow` (layout changes for a phone) and `nodes` (the table behind the maps' hover).

const INK = '"#010203"' // these two stand for the theme's colours; see figures/style.py
const PAPER = '"#fefdfc"'
const NARROW = 640

const shared = (window.gcnCharts ??= { views: new Map() })

// server/page.py puts the script in the page.
function plotlyLoaded() {
  return window.Plotly ?? new Promise(resolve => document.getElementById("gcn-plotly").addEventListener("load", resolve))
}

function hasWebGL() {
  if (shared.webGL === undefined) {
    const context = document.createElement("canvas").getContext("webgl")
    shared.webGL = Boolean(context)
    context?.getExtension("WEBGL_lose_context")?.loseContext()
  }
  return shared.webGL
}

function decoded({ dtype, bdata }) {
  const text = atob(bdata)
  const bytes = new Uint8Array(text.length)
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i)
  return new (dtype === "f4" ? Float32Array : Int32Array)(bytes.buffer)
}

// A map sends each node's id and classes once, not a sentence for every point in every frame.
function addHoverText(traces, nodes) {
  const [rows, labels] = [decoded(nodes.rows), decoded(nodes.labels)]
  const panels = nodes.panels.map(panel => [decoded(panel.predictions), decoded(panel.confidence)])
  for (const trace of traces) {
    if (trace.meta?.panel === undefined) continue
    const [predictions, confidence] = panels[trace.meta.panel]
    const places = decoded(trace.customdata)
    trace.hovertext = Array.from(places, i => {
      const truth = nodes.classes[labels[i]] ?? "unlabelled"
      const guess = `${nodes.classes[predictions[i]]}, ${Math.round(100 * confidence[i])}% sure`
      return `<b>${nodes.ids[i]}</b><br>true: ${truth}<br>predicted: ${guess}`
    })
    trace.customdata = Array.from(places, i => rows[i])
  }
}

function merge(target, changes) {
  for (const [key, value] of Object.entries(changes)) {
    if (value && typeof value === "object" && target[key] && typeof target[key] === "object") merge(target[key], value)
    else target[key] = value
  }
}

function listen(view) {
  const { plot } = view
  const send = event => view.options.listens && !view.reacting && view.trigger("event", event)
  if (view.options.listens) listenToKeys(view, send)
  plot.on("plotly_click", ({ points: [point] }) => {
    send({ kind: "click", value: point.customdata, cell: point.data.type === "heatmap" ? point.pointNumber : undefined })
  })
  plot.on("plotly_selected", selection => {
    if (selection?.points) send({ kind: "select", values: selection.points.map(point => point.customdata) })
  })
  plot.on("plotly_deselect", () => send({ kind: "select", values: [] }))
  plot.on("plotly_legendclick", ({ data, curveNumber }) => {
    const group = data[curveNumber].meta?.group
    if (group === undefined) return true
    send({ kind: "legend", value: group })
    return false
  })
}

async function draw(view) {
  const { plot } = view
  if (!plot.isConnected || !plot.clientWidth) return
  const style = getComputedStyle(plot)
  const [ink, paper] = ["text", "background"].map(name => JSON.stringify(style.getPropertyValue(`--st-${name}-color`).trim()))
  const source = view.figure.replaceAll(INK, ink).replaceAll(PAPER, paper)
  if (source === view.source && plot.clientWidth === view.width && !view.sketch) return

  const { data, layout } = JSON.parse(source)
  const { name, description } = view.options
  const { narrow, nodes } = layout.meta ?? {}
  layout.meta = { frames: layout.meta?.frames }
  layout.width = plot.clientWidth
  layout.font.family = style.getPropertyValue("--st-font")
  if (window.innerWidth < NARROW) {
    merge(layout, { font: { size: 11 }, ...narrow })
    for (const trace of data) if (trace.type === "heatmap" && trace.text?.[0].length > 6) delete trace.texttemplate
  }
  plot.style.height = `${layout.height}px`
  plot.ariaLabel = view.options.listens ? `${description}. The arrow keys move about it, and Enter chooses.` : description
  await plotlyLoaded()
  if (canSketch(view, data, layout)) {
    if (view.outline !== outline(data, layout)) await react(view, name, hollow(data), layout)
    sketch(view, data, layout)
  } else {
    const began = performance.now()
    if (nodes) addHoverText(data, nodes)
    await react(view, name, data, layout)
    if (data.some(trace => trace.x?.bdata)) view.cost = performance.now() - began
  }
  Object.assign(view, { source, width: layout.width })
  view.placeRing?.()
  plot.dataset.draws = Number(plot.dataset.draws ?? 0) + 1
}

async function react(view, name, data, layout) {
  view.outline = outline(data, layout)
  for (const trace of data) if (trace.type === "scattergl" && !hasWebGL()) trace.type = "scatter"
  view.reacting = true // Plotly reports an empty selection as it takes a lasso's outline away
  await window.Plotly.react(view.plot, data, layout, {
    displaylogo: false,
    showSendToCloud: false,
    showTips: false,
    plotGlPixelRatio: Math.min(2, window.devicePixelRatio),
    modeBarButtons: [layout.dragmode === "lasso" ? ["lasso2d", "zoom2d", "pan2d", "resetScale2d", "toImage"] : ["toImage"]],
    toImageButtonOptions: { filename: `gcn-explorer-${name}`, scale: 2 },
  })
  view.reacting = false
  if (!view.source) listen(view)
  view.sketch?.remove()
  view.sketch = undefined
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
  const plot = Object.assign(document.createElement("div"), { className: "gcn-chart", role: "figure" })
  const view = { plot, pointed: -Infinity, drawn: Promise.resolve(), resizes: new ResizeObserver(() => schedule(view)) }
  view.resizes.observe(plot)
  plot.onpointermove = plot.onpointerdown = () => {
    view.pointed = performance.now()
    if (view.sketch) schedule(view)
  }
  return view
}

function discard(view) {
  view.resizes.disconnect()
  releaseWebGL(view.plot)
  window.Plotly?.purge(view.plot)
}

export default function ({ data, parentElement, setTriggerValue }) {
  const text = new TextDecoder().decode(data)
  const cut = text.indexOf("\n")
  const options = JSON.parse(text.slice(0, cut))
  let view = shared.views.get(options.name)
  if (!options.update) {
    if (view?.plot.parentElement !== parentElement) {
      shared.views.set(options.name, (view = newView()))
      parentElement.append(view.plot)
    }
    Object.assign(view, { options, trigger: setTriggerValue })
  }
  if (!view) return
  view.figure = text.slice(cut + 1)
  schedule(view)
  if (options.update) return
  return () => {
    if (parentElement.isConnected) return // Streamlit also cleans up after a call that newer data overtook
    if (shared.views.get(options.name) === view) shared.views.delete(options.name)
    view.plot.remove()
    setTimeout(discard, 1000, view) // not while the next page is being drawn
  }
}
