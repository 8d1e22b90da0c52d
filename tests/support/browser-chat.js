// One page of a host's web UI, worked as a person would.
import { OPENAI } from './overlay.js'

export const CHANNEL = '/dsh-rideout'

export class Chat {
  /** Uncaught errors of the page. */
  errors = []
  /** The conversation that the strip last asked about. */
  sessionId

  constructor(page) {
    this.page = page
    this.strip = page.locator('.rideout')
    this.composer = page.locator('[data-composer-seat]').getByRole('textbox')
    page.on('pageerror', error => this.errors.push(error))
    page.on('request', request => {
      if (request.url().endsWith(`${CHANNEL}/status`)) this.sessionId = request.postDataJSON().payload.sessionId
    })
  }

  button(name) {
    return this.page.getByRole('button', { name, exact: true })
  }

  /** Sends a task in a new conversation. */
  async begin() {
    const blank = this.button('Choose workspace')
    await this.composer.waitFor()
    if (!(await blank.isVisible())) await this.button('New session').last().click()
    await blank.filter({ hasText: /^workspace$/ }).waitFor()
    await this.say('Do the task.')
    await blank.waitFor({ state: 'hidden' })
  }

  async pick(model) {
    await this.page.getByRole('button', { name: 'Select model' }).click()
    await this.page.getByRole('menuitem', { name: /^Model/ }).click()
    await this.page.getByRole('group', { name: OPENAI, exact: true }).getByText(model, { exact: true }).click()
    await this.button(`Select model, current ${model}`).waitFor()
  }

  async say(text) {
    await this.composer.click()
    await this.page.keyboard.insertText(text)
    await this.page.keyboard.press('Enter')
  }

  /** Waits until the page shows this text. */
  shows(text) {
    return this.page.getByText(text).filter({ visible: true }).first().waitFor()
  }

  /** Waits until the strip shows this text. */
  stripShows(text) {
    return this.strip.filter({ hasText: text }).waitFor()
  }

  stripGone() {
    return this.strip.waitFor({ state: 'detached' })
  }

  /** Switches the UI's language in its settings, from the one whose name is `from`. */
  async switchLanguage(from, to) {
    const more = this.page.getByRole('button', { name: /^(Account menu|账号菜单)$/ })
    if (await more.count()) await more.click()
    await this.page.getByText(/^(Settings|设置)$/).click()
    await this.page.getByRole('dialog').getByRole('button', { name: from }).click()
    await this.page.getByRole('menuitem', { name: to }).click()
    await this.page
      .getByRole('dialog')
      .getByRole('button', { name: /^(Close|关闭)/ })
      .click()
  }

  /** Waits until the strip has asked for the status again. */
  poll() {
    return this.page.waitForResponse(`**${CHANNEL}/status`)
  }

  /** What the host says of this conversation's waits, after doing what the endpoint does. */
  async status(endpoint = 'status') {
    return (await (await this.call(endpoint, { sessionId: this.sessionId })).json()).result?.value
  }

  /** Calls the strip's channel with the page's login. */
  call(endpoint, payload, headers) {
    const data = { type: 'client-request', rpcId: 'test', method: endpoint, payload }
    return this.page.request.post(new URL(`${CHANNEL}/${endpoint}`, this.page.url()).href, { data, headers })
  }
}
