// Points and edges on a canvas. Without a fast GPU, Plotly cannot move thousands of points thirty times a second.

function pen(width, height) {
  return element("canvas", { width, height }).getContext("2d", { willReadFrequently: true })
}

// Plotly's symbols, as the distances of their corners from the middle, and the first corner's angle from the top.
const CORNERS = {
  square: [[1.35, 1.35, 1.35, 1.35], 45],
  diamond: [[1.3, 1.3, 1.3, 1.3], 0],
  "triangle-up": [[1.3, 1.3, 1.3], 0],
  "triangle-down": [[1.3, 1.3, 1.3], 180],
  pentagon: [Array(5).fill(1.1), 0],
  star: [Array(5).fill([1.4, 0.6]).flat(), 0],
}
const stamps = new Map()

function stampOf(colour, size, symbol = "circle", scale) {
  const key = [colour, size, symbol, scale].join()
  if (stamps.size > 2000) stamps.clear()
  if (stamps.has(key)) return stamps.get(key)
  const [radius, side] = [(size * scale) / 2, Math.ceil(size * scale * (symbol.startsWith("circle") ? 1.1 : 1.4)) + 2 * Math.ceil(scale)]
  const stamp = pen(side, side)
  stamp.fillStyle = stamp.strokeStyle = colour
  stamp.translate(side / 2, side / 2)
  if (symbol in CORNERS) {
    const [reaches, turn] = CORNERS[symbol]
    for (const [corner, reach] of reaches.entries()) {
      const angle = (turn / 180 + (2 * corner) / reaches.length) * Math.PI
      stamp.lineTo(radius * reach * Math.sin(angle), -radius * reach * Math.cos(angle))
    }
  } else if (symbol === "cross" || symbol === "x") {
    stamp.rotate(symbol === "x" ? Math.PI / 4 : 0)
    stamp.rect(-1.2 * radius, -0.4 * radius, 2.4 * radius, 0.8 * radius)
    stamp.rect(-0.4 * radius, -1.2 * radius, 0.8 * radius, 2.4 * radius)
  } else stamp.arc(0, 0, radius, 0, 2 * Math.PI)
  stamp.lineWidth = Math.max(1.6, size / 10) * scale
  if (symbol === "circle-open") stamp.stroke()
  else stamp.fill()
  return stamps.set(key, stamp.getImageData(0, 0, side, side)).get(key)
}

// A colour scale in 32 steps.
function shades(colorscale) {
  const ramp = pen(32, 1)
  const gradient = (ramp.fillStyle = ramp.createLinearGradient(0, 0, 32, 0))
  for (const [stop, colour] of colorscale) gradient.addColorStop(stop, colour)
  ramp.fillRect(0, 0, 32, 1)
  const { data } = ramp.getImageData(0, 0, 32, 1)
  return Array.from({ length: 32 }, (_, step) => `rgb(${data.slice(4 * step, 4 * step + 3)})`)
}

// Blending pixels by hand is ten times as fast as a drawImage for each point.
function press(image, stamp, x, y, opacity) {
  const { data: to, width } = image
  const { data: from, width: side } = stamp
  const left = Math.round(x - side / 2)
  const top = Math.round(y - side / 2)
  if (!(left >= 0 && top >= 0 && left + side <= width && top + side <= image.height)) return
  for (let row = 0, s = 0; row < side; row++) {
    for (let column = 0, t = 4 * ((top + row) * width + left); column < side; column++, s += 4, t += 4) {
      const alpha = (from[s + 3] / 255) * opacity
      if (!alpha) continue
      to[t] += alpha * (from[s] - to[t])
      to[t + 1] += alpha * (from[s + 1] - to[t + 1])
      to[t + 2] += alpha * (from[s + 2] - to[t + 2])
    }
  }
}

// The more edges there are for the room, the fainter each one.
function edgeStyle(count, room, dimmed) {
  const [width, strength] = count < 300 ? [1.2, 0.5] : [0.7, Math.min(0.35, 0.5 * Math.sqrt(room / count))]
  return { width, color: `rgba(128,128,128,${dimmed ? strength / 2 : strength})` }
}

// A panel of scene.js, with its points where they are just now.
function paint(scene, panel) {
  const { sheet, scale, paper, ink, lettering, family } = scene
  const { box, now, edges, marks } = panel
  const [left, top, width, height] = [box.left, box.top, box.width, box.height].map(side => Math.round(side * scale))
  if (width < 1 || height < 1) return
  sheet.save()
  sheet.translate(left, top)
  sheet.beginPath()
  sheet.rect(0, 0, width, height)
  sheet.clip()
  sheet.scale(scale, scale)
  let { backdrop } = panel
  if (!backdrop) {
    sheet.fillStyle = paper
    sheet.fillRect(0, 0, box.width + 1, box.height + 1)
    const line = edgeStyle(edges.length / 2, box.width, scene.dimmed)
    Object.assign(sheet, { strokeStyle: line.color, lineWidth: line.width })
    for (let end = 0; end < edges.length; end += 2) {
      sheet.beginPath() // one long path takes several times as long
      sheet.moveTo(now[2 * edges[end]], now[2 * edges[end] + 1])
      sheet.lineTo(now[2 * edges[end + 1]], now[2 * edges[end + 1] + 1])
      sheet.stroke()
    }
    backdrop = sheet.getImageData(left, top, width, height)
    if (!edges.length || !panel.from) panel.backdrop = backdrop
  }
  const image = new ImageData(backdrop.data.slice(), width)
  for (const { place, stamp, opacity } of marks) press(image, stamp, now[2 * place] * scale, now[2 * place + 1] * scale, opacity)
  sheet.putImageData(image, left, top)
  Object.assign(sheet, { font: `${lettering}px ${family}`, fillStyle: ink, strokeStyle: paper, lineWidth: 3, lineJoin: "round", textAlign: "center", textBaseline: "middle" })
  for (const { place, text, across, down } of panel.names) {
    const where = [text, now[2 * place] + across, now[2 * place + 1] + down]
    sheet.strokeText(...where)
    sheet.fillText(...where)
  }
  sheet.restore()
}
