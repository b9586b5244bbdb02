// Times each view. BenchmarkViews in runtime/internal/harness/browsertest starts the node, and reads the lines that this prints.
import type { Page } from 'playwright-core'
import { expect, test } from 'vitest'
import { browser, complaints, consoles, open, operatorToken } from './browser'

const visits = 9
const task = '/tasks/tenant.00001.sync'

/** Returns the milliseconds from a change of address until the view has its data and is painted. */
function timeVisit(page: Page, route: string): Promise<number> {
  return page.evaluate(async (route) => {
    const began = performance.now()
    const painted = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)))
    location.hash = route
    do await painted()
    while (document.querySelector('[aria-label=Loading]'))
    return performance.now() - began
  }, route)
}

test('each view opens', async () => {
  const page = await open(`${consoles[0] ?? ''}#token=${encodeURIComponent(operatorToken)}`)
  await page.getByRole('heading', { name: 'Needs attention' }).waitFor()
  const run = process.env.SUNDIAL_RUN ?? ''
  const views = {
    overview: '/', tasks: '/tasks', task, run: `${task}/runs/${run}`, nodes: '/nodes', audit: '/audit',
    instances: '/tasks/orders.cancel', instance: '/tasks/orders.cancel/instances/A-17', chain: '/tasks/ledger.export',
  }
  for (const [view, route] of Object.entries(views)) {
    const times = []
    for (let i = 0; i < visits; i++) {
      await timeVisit(page, '/nowhere')
      times.push(await timeVisit(page, route))
    }
    console.log(`timed ${view}-first-ms ${String(times[0])}`)
    console.log(`timed ${view}-ms ${String(times.toSorted((a, b) => a - b)[(visits - 1) / 2])}`)
  }
  expect(complaints).toEqual([])
  await browser.close()
})
