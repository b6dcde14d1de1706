package report

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"math"
	"strings"

	"github.com/seckill/seckill/loadtest/bots"
)

//go:embed bots.html
var botsSource string

var botsPage = template.Must(template.Must(page.Clone()).New("bots").Funcs(template.FuncMap{
	"crowd": describeCrowd, "round": describeRound,
}).Parse(botsSource))

// BotsHTML plots each group's share of the entrants beside its share of the units.
func BotsHTML(w io.Writer, r bots.Result) error { return botsPage.Execute(w, r) }

// BotsText draws the same for a terminal.
func BotsText(w io.Writer, r bots.Result) error {
	var b strings.Builder
	fmt.Fprintf(&b, "%s. In the bars, # is the bots and . is the people.\n", describeCrowd(r))
	for _, round := range r.Rounds {
		fmt.Fprintf(&b, "\n%s\n", round.Title)
		if round.Skipped == "" {
			fmt.Fprintf(&b, "  entrants %s\n  units    %s\n", bar(round.Entrants), bar(round.Units))
		}
		fmt.Fprintf(&b, "  %s\n", describeRound(round))
		for _, violation := range round.Violations {
			fmt.Fprintf(&b, "  Violation: %s.\n", violation)
		}
	}
	b.WriteString("\n" + verdict(r.OK))
	_, err := io.WriteString(w, b.String())
	return err
}

func bar(s bots.Split) string {
	const width = 40
	filled := int(math.Round(s.BotsPercent() * width / 100))
	return fmt.Sprintf("%s%s %5.1f%%  %s of %s",
		strings.Repeat("#", filled), strings.Repeat(".", width-filled), s.BotsPercent(), Number(s.Bots), Number(s.Bots+s.People))
}

func describeCrowd(r bots.Result) string {
	return fmt.Sprintf("bots: %s bots and %s people for %s units; many accounts means %d each",
		Number(r.Bots), Number(r.Users-r.Bots), Number(r.Stock), r.Accounts)
}

func describeRound(r bots.Round) string {
	if r.Skipped != "" {
		return "Skipped: " + r.Skipped + "."
	}
	text := fmt.Sprintf("Voucher %d. The bots sent %.0f%% of the requests.", r.VoucherID, r.Requests.BotsPercent())
	if mean, deviation := r.Chance(); r.Draw {
		text += fmt.Sprintf(" Chance gives them %.0f to %.0f units, about 19 times in 20.", max(mean-2*deviation, 0), mean+2*deviation)
	}
	if r.PeopleLeftOut > 0 {
		text += fmt.Sprintf(" %s people got an error or came too late, and are not counted.", Number(r.PeopleLeftOut))
	}
	return text
}
