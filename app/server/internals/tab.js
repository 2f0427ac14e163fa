// Runs before Streamlit's own script. It ties this tab to its state on the server, keeps the address in step with
// the screen, and looks after the keyboard's focus and downloads.
;(() => {
  const slot = `gcn-explorer ${new URL(".", location).pathname}`
  let tab = {} // key, address and held, as the server last gave them
  let redraw // asks the server for the page again
  const awaited = new Map() // by a request's number: what to call when its page has come

  // Session storage is one tab's own and outlasts a reload, and no link carries it. A frame may be denied it.
  function recall() {
    try {
      tab = JSON.parse(sessionStorage[slot])
    } catch {}
  }
  recall()
  addEventListener("pageshow", event => event.persisted && recall())

  // All the tabs of one browser share a secret, and with it their answers in the lessons.
  function browserSecret() {
    try {
      return (localStorage[`${slot} browser`] ??= crypto.getRandomValues(new Uint32Array(4)).join("-"))
    } catch {}
  }

  // Every connection brings the ticket that state/arrival.py reads.
  window.WebSocket = class extends WebSocket {
    constructor(url, protocols) {
      const ticket = { key: tab.key, held: tab.held, address: location.search, moved: location.search !== tab.address, browser: browserSecret() }
      const bytes = String.fromCharCode(...new TextEncoder().encode(JSON.stringify(ticket)))
      const text = btoa(bytes).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")
      const code = new URLSearchParams(location.search).get("code")
      super(code ? `${url}?${new URLSearchParams({ code })}` : url, [...protocols, `gcn.${text}`])
      this.addEventListener("open", () => redraw && setTimeout(freshPage, 100)) // Streamlit would wait for a click, and lose it
    }
  }

  // Streamlit chooses the page's part of the address, and the rest is ours. Back then changes only the page.
  const [push, replace] = [history.pushState.bind(history), history.replaceState.bind(history)]
  const withSearch = (url, search) => Object.assign(new URL(url, location), { search })
  const pin = () => redraw && location.search !== tab.address && replace(history.state, "", withSearch(location, tab.address))
  history.replaceState = (state, _, url = location) => replace(state, "", withSearch(url, location.search))
  history.pushState = (state, _, url) => {
    if (new URL(url, location).pathname !== location.pathname) push(state, "", withSearch(url, location.search))
  }
  addEventListener("popstate", pin)

  window.gcnTab = ({ key, held, parameters, answered }, askAgain) => {
    const embedding = [...new URLSearchParams(location.search)].filter(([name]) => name.startsWith("embed"))
    tab = { key, held, address: withSearch(location, new URLSearchParams([...parameters, ...embedding])).search }
    redraw = askAgain
    for (const [request, resolve] of awaited) if (request <= answered) resolve()
    pin()
    try {
      sessionStorage[slot] = JSON.stringify(tab)
    } catch {}
  }

  // Resolves when the page has been drawn again, with all that was typed until now. It gives up if none comes.
  async function freshPage() {
    const request = Date.now()
    await new Promise(resolve => {
      awaited.set(request, resolve)
      setTimeout(resolve, 15_000)
      redraw?.(request)
    })
    awaited.delete(request)
  }

  // A control with a key such as name--2 takes over the focus from the name--1 that it replaces.
  let focused
  addEventListener("focusin", ({ target }) => {
    const family = target.closest('[class*="st-key-"]')?.className.match(/st-key-\S+?--/)?.[0]
    focused = family && target.matches(":focus-visible") ? { target, family } : undefined
  })
  addEventListener("pointerdown", () => (focused = undefined), true)
  new MutationObserver(() => {
    if (!focused || focused.target.isConnected || document.activeElement !== document.body) return
    const heirs = [...document.querySelectorAll(`[class*="${focused.family}"] ${focused.target.tagName}`)]
    const usable = heirs.filter(heir => heir.offsetParent && !heir.disabled && heir.ariaLabel === focused.target.ariaLabel)
    ;(usable.find(heir => heir.ariaChecked === "true") ?? usable[0])?.focus({ preventScroll: true })
  }).observe(document, { childList: true, subtree: true })

  // A popover is put at the end of the page, so Tab would reach it last. From its button, Tab goes in; Escape goes back.
  let opener
  addEventListener(
    "keydown",
    event => {
      const popover = document.querySelector('[data-testid="stPopoverBody"]')
      if (event.key === "Escape" && popover?.contains(event.target)) setTimeout(() => popover.isConnected || opener?.focus(), 100)
      if (event.key !== "Tab" || event.shiftKey || !popover || !event.target.matches('[data-testid="stPopoverButton"]')) return
      event.preventDefault()
      opener = event.target
      popover.querySelector("input, button")?.focus()
    },
    true,
  )

  // Help opens above its control. Where that would cover the page links, it goes below.
  function lowerHelp() {
    for (const tip of document.querySelectorAll('[role="tooltip"]')) {
      const control = document.querySelector(`[aria-describedby="${tip.id}"]`)?.getBoundingClientRect()
      const links = document.querySelector('[data-testid="stHeader"]')?.getBoundingClientRect()
      if (!control || !links) continue
      const top = tip.getBoundingClientRect().top - (tip.lowered ?? 0)
      const lowered = top < links.bottom ? Math.round(Math.max(control.bottom + 6, links.bottom) - top) : 0
      if (lowered !== tip.lowered) tip.style.translate = `0 ${(tip.lowered = lowered)}px`
      moves.observe(tip, { attributeFilter: ["style"] })
    }
  }
  const moves = new MutationObserver(lowerHelp)
  new MutationObserver(lowerHelp).observe(document, { subtree: true, attributeFilter: ["aria-describedby"] })

  // Once a button is pressed, its help has done its work, and would only hide what happens next.
  let pressed
  addEventListener("pointerdown", event => document.body.classList.toggle("gcn-clicked", Boolean((pressed = event.target.closest?.("button[kind]")?.getBoundingClientRect()))), true)
  addEventListener("pointermove", ({ x, y }) => {
    if (!pressed || x < pressed.left || x > pressed.right || y < pressed.top || y > pressed.bottom) document.body.classList.remove("gcn-clicked")
  })
  addEventListener("keydown", () => document.body.classList.remove("gcn-clicked"))

  // An address gives the file of the page that it was on, so the page is first brought up to date with the typing.
  async function newestAddress(link) {
    const name = link.closest('[class*="st-key-download-"]').className.match(/st-key-download-\S+/)[0]
    if (document.activeElement.matches("input, textarea")) document.activeElement.blur() // a tap need not
    await new Promise(resolve => setTimeout(resolve))
    await freshPage()
    const address = new URL((document.getElementsByClassName(name)[0]?.querySelector("a") ?? link).href)
    const code = new URLSearchParams(location.search).get("code") // a frame has no cookie
    if (code) address.searchParams.set("code", code)
    return address
  }

  // A download is saved only once all of it has come. If it fails, the page says why.
  addEventListener("click", async event => {
    const link = event.target.closest?.('a[href^="./download/"]')
    if (!link) return
    event.preventDefault()
    if (link.ariaBusy) return
    link.ariaBusy = "true"
    try {
      const answer = await fetch(await newestAddress(link))
      if (answer.status === 409) return freshPage()
      if (!answer.ok) throw new Error(answer.statusText)
      const download = answer.headers.get("content-disposition").match(/filename="(.*)"/)[1]
      const href = URL.createObjectURL(await answer.blob())
      Object.assign(document.createElement("a"), { href, download }).click()
      setTimeout(URL.revokeObjectURL, 60_000, href)
    } catch {
      alert("The download did not arrive. Check the connection, and try again.")
    } finally {
      link.ariaBusy = null
    }
  })
})()
