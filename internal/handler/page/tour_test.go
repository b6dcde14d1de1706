package page_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var screenshots = flag.String("screenshots", "", "save the manual's screenshots in this folder")

// isSound checks what is shown now, on a phone in the dark and at a desk in the light.
func (p tab) isSound() {
	p.t.Helper()
	flaws := readFile(p.t, "testdata/flaws.js")
	p.do(chromedp.EmulateViewport(320, 640), inColours("dark"))
	assert.Empty(p.t, p.eval(flaws), "at 320 px in the dark")
	p.do(chromedp.EmulateViewport(1100, 800), inColours("light"))
	assert.Empty(p.t, p.eval(flaws))
}

// screenshot saves the page from its top down to the end of an element.
func (p tab) screenshot(name string, width int64, downTo string) {
	p.t.Helper()
	if *screenshots == "" {
		return
	}
	p.do(chromedp.EmulateViewport(width, 800))
	height, err := chromedp.Run(p.ctx, chromedp.Evaluate[int64](
		fmt.Sprintf("document.activeElement.blur(), scrollTo(0, 0), Math.ceil(%s.getBoundingClientRect().bottom) + 16", visible(downTo))))
	require.NoError(p.t, err)
	p.do(chromedp.EmulateViewport(width, height))
	png, err := chromedp.Run(p.ctx, chromedp.CaptureScreenshot())
	require.NoError(p.t, err)
	require.NoError(p.t, os.WriteFile(filepath.Join(*screenshots, name+".png"), png, 0o600))
	p.do(chromedp.EmulateViewport(1100, 800))
}

func TestATourOfEveryView(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	p := s.open("", speaking("de-DE,en-GB,zh"))
	p.sees("#crowd select", "Demo voucher")
	p.click(sendCrowd)
	p.sees(verdict, `^600 clicks from 200 buyers made 100 orders at “Demo voucher” \(sale 1\)\. Nobody got two\.$`)
	assert.Equal(t, "100", p.eval(allVisible("#crowd .boxes span:has([data-outcome=created])")+".length"))
	p.sees(crowdAudit, "needs an admin’s or a reader’s token")
	p.click("#staff .demo")
	p.sees(crowdAudit, `^Orders 100 Buyers with two 0 Left \+ sold = total 0 \+ 100 = 100 Unpaid 100 The audit passed`)
	p.isSound()
	p.screenshot("page", 1100, "#crowd")

	coffee := s.addSale(`{"title": "Half-price coffee", "stock": 300, "price_cents": 250, "currency": "EUR"}`)
	shoes := s.addSale(`{"title": "Café Runner, size 42", "stock": 120, "price_cents": 12990, "currency": "EUR", "pay_within_seconds": 900}`)
	draw := s.addSale(fmt.Sprintf(`{"title": "Signed first edition", "stock": 20, "price_cents": 4500, "currency": "EUR", "draw_time": %q}`, fromNow(2*time.Hour)))
	code := s.pay("ann", s.buy("ann", coffee), "charge-7")
	p.click("[href='#buy']")
	p.fill("#buyer .user", "ann")
	p.click(offer(draw) + " .take")
	p.click(offer(shoes) + " .take")
	p.sees("#own-orders", `Runner, size 42 Unpaid Pay €129\.90 .* Pay within 00:1[45]:\d\d .* coffee Paid .* `+code)
	p.sees(offer(draw), "You are in the draw")
	p.sees(offer(shoes), "119 of 120 left")
	p.isSound()
	p.screenshot("buyers", 1100, offer(coffee))

	p.click("[href='#operate']")
	p.click(row("#all-sales", shoes) + " button")
	sold := 1
	for _, wave := range []int{8, 35, 28, 12} {
		for range wave {
			sold++
			s.buy(fmt.Sprint("buyer-", sold), shoes)
		}
		p.sees("#sale .plot", fmt.Sprintf("Live orders: %d ", sold))
	}
	p.find("charge-7")
	p.sees("#order .history", "Paid")
	p.sees("#sale .audit", "^Orders 84")
	p.isSound()
	p.screenshot("operators", 1100, "#order")
	p.click("#sale .edit")
	p.click("#terms summary")
	p.isSound()
	p.press(kb.Escape)

	p.click("[href='#redeem']")
	p.signIn("merchant")
	p.check(code)
	p.sees(".answer", "Valid")
	p.isSound()
	p.click(".answer .use")
	p.sees(".answer", "Hand it over")
	p.isSound()
	p.screenshot("merchants", 320, "#redeem-view")
}

func TestItSpeaksTheBrowsersChinese(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	p := s.open("", speaking("zh-CN,en"))
	assert.Equal(t, "zh-CN seckill：秒杀", p.eval(`document.documentElement.lang + " " + document.title`))
	p.signIn(admin)
	p.pick("#crowd select", "new")
	p.click(sendCrowd)
	p.sees(verdict, "^200 位买家点击 600 次，在“人群测试”（2 号活动）中产生了 100 张订单。")
	p.sees(crowdAudit, "对账通过")
	p.isSound()
	p.screenshot("page.zh-CN", 1100, "#crowd")

	// This title is also a sentence of the page, and a user's text is not translated.
	s.addSale(`{"title": "Paid", "stock": 0}`)
	p.click("[href='#buy']")
	p.click(offer(3) + " .take")
	p.sees(offer(3), "^Paid 已售罄 0 件可售，共 0 件 免费 抢购 目前没有库存。$")

	p.tabTo("#language")
	p.press(kb.Enter)
	p.sees(offer(3), "^Paid Sold out")
}

func TestUsersTextStaysTextAndFits(t *testing.T) {
	t.Parallel()
	const markup, user = `<img src=x onerror=alert(1)> {title} $& </script>`, "李雷 Žofie محمد <b>&a=#"
	literal := regexp.QuoteMeta(markup)
	s := newShop(t)
	s.addSale(fmt.Sprintf(`{"title": %q, "stock": 1000000000, "price_cents": 9000000000, "end_time": "2100-01-01T00:00:00Z"}`, strings.Repeat("W", 200)))
	id := s.addSale(fmt.Sprintf(`{"title": %q, "stock": 5}`, markup))

	p := s.openAs(" " + user + " ")
	p.click(offer(id) + " .take")
	p.sees(ownOrder+" .title", "^"+literal+"$")
	p.isSound()
	p.click(ownOrder + " .cancel")
	p.sees("#confirm", literal)
	p.isSound()
	p.press(kb.Escape)
	code := s.pay(user, s.orders("user_id", user)[0].(fields)["id"].(string), markup)

	p.click("[href='#operate']")
	p.signIn(admin)
	p.click(row("#all-sales", 2) + " button")
	p.find(user)
	p.sees("#order", "^"+literal+".* User ID "+regexp.QuoteMeta(user)+".* Payment reference "+literal)
	p.isSound()

	p.click("[href='#redeem']")
	p.check(code)
	p.sees(".answer .title", "^"+literal+"$")
	p.click("[href='#try']")
	p.sees("#crowd select", literal)
	p.isSound()
	assert.Equal(t, "0", p.eval(`document.querySelectorAll("body img, body b, main script").length`))
}
