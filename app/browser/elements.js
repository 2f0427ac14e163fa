// What the parts share: making elements, a row of tools, and filling the screen.

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties)
  made.append(...children)
  return made
}

const escaped = text => element("p", {}, text).innerHTML.replaceAll("&nbsp;", " ")

function placed(made, box) {
  for (const side of ["left", "top", "width", "height"]) if (side in box) made.style[side] = `${box[side]}px`
  return made
}

const ICONS = {
  fill: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  leave: "M5 5l14 14M19 5L5 19",
  picture: "M3 8h4l2-3h6l2 3h4v11H3zM15.5 13a3.5 3.5 0 1 0-7 0a3.5 3.5 0 1 0 7 0",
  lasso: "M7 15C1 12 3 4 13 4s10 11-1 12c-6 0-7-3-5-4s3 5-2 9",
  zoom: "M16 10a6 6 0 1 0-12 0a6 6 0 1 0 12 0M15 15l6 6M7 10h6M10 7v6",
  pan: "M12 3v18M3 12h18M9 6l3-3 3 3M9 18l3 3 3-3M6 9l-3 3 3 3M18 9l3 3-3 3",
  reset: "M3 12l9-8 9 8M6 10v10h12V10",
  again: "M20 12a8 8 0 1 1-3-6M18 2v5h-5",
}

function tool(icon, title, onclick, pressed = null) {
  const button = element("button", { title, ariaLabel: title, ariaPressed: pressed, onclick, tabIndex: -1 })
  button.innerHTML = `<svg viewBox="0 0 24 24"><path d="${ICONS[icon]}"/></svg>`
  return button
}

// Rows of tools that are one stop for Tab together. The arrow keys move among them.
function toolbar(parent, rows) {
  const before = parent.querySelector(":scope > .gcn-toolbar")
  const focused = before && [...before.querySelectorAll("button")].indexOf(document.activeElement)
  const bar = element("div", { className: "gcn-toolbar", role: "toolbar", ariaLabel: "Tools" }, ...rows)
  const buttons = [...bar.querySelectorAll("button")]
  bar.onkeydown = event => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key]
    if (event.key !== "Escape") event.stopPropagation()
    if (step) buttons.at((buttons.indexOf(event.target) + step) % buttons.length).focus()
  }
  buttons[0].tabIndex = 0
  before?.remove()
  parent.append(bar)
  if (before && focused >= 0) (buttons[focused] ?? buttons[0]).focus()
}

let filling // {target, changed}

// The styles keep the transport above it. `changed` is called as it fills the screen, and as it goes back.
function fillScreen(target, changed) {
  leaveScreen()
  filling = { target, changed }
  target.parentElement.style.minHeight = `${target.offsetHeight}px` // so that the page below stays as it is
  target.classList.add("gcn-filling")
  document.body.classList.add("gcn-filled")
  target.style.top = `${(document.querySelector(".st-key-transport")?.offsetHeight ?? 0) + 12}px`
  document.documentElement.requestFullscreen?.().catch(() => {}) // a frame may be denied it; the window then does
  changed()
}

function leaveScreen() {
  if (!filling) return
  const { target, changed } = filling
  filling = undefined
  target.classList.remove("gcn-filling")
  target.style.top = ""
  document.body.classList.remove("gcn-filled")
  if (target.parentElement) target.parentElement.style.minHeight = ""
  if (document.fullscreenElement) document.exitFullscreen().catch(() => {})
  changed()
}

function fillTool(target, changed, before = () => {}) {
  if (filling?.target === target) return tool("leave", "Back to the page", leaveScreen)
  return tool("fill", "Fill the screen", () => (before(), fillScreen(target, changed)))
}

// The element of a part that grows by its styles alone. It is made on the first call.
function fillable(parent, className, others = () => []) {
  if (!parent.querySelector(`.${className}`)) {
    const frame = parent.appendChild(element("div", { className: "gcn-frame" }, element("div", { className })))
    const offer = () => toolbar(frame, [element("div", { className: "gcn-tools" }, ...others(frame), fillTool(frame, offer))])
    offer()
  }
  return parent.querySelector(`.${className}`)
}

addEventListener("keydown", event => event.key === "Escape" && !event.target.closest("dialog, input") && leaveScreen())
document.addEventListener("fullscreenchange", () => document.fullscreenElement || leaveScreen())
new MutationObserver(() => filling && !filling.target.isConnected && leaveScreen()).observe(document, { childList: true, subtree: true })
