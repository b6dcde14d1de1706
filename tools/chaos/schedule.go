package main

import (
	"errors"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"strings"
)

// A plan is a scenario with the faults that will strike it, in order.
type plan struct {
	scenario
	strikes []fault
}

func (p plan) faultNames() string { return strings.Join(namesOf(p.strikes), " ") }

// schedule turns the options into plans. The choice of scenarios is applied
// last, so a scenario that is run alone gets the faults that it had among all.
func schedule(o options) ([]plan, error) {
	if err := checkNames(o); err != nil {
		return nil, err
	}
	var plans []plan
	for _, s := range scenarios {
		s.faults = slices.DeleteFunc(slices.Clone(s.faults), func(f fault) bool { return !chosen(o.Fault, f.name) })
		if len(s.faults) > 0 {
			plans = append(plans, plan{scenario: s, strikes: slices.Clone(s.faults)})
		}
	}
	if o.Faults > 0 {
		draw(plans, o.Faults, diceFor(o.Seed, "draw"))
	}
	for _, p := range plans {
		shuffle(p.strikes, diceFor(o.Seed, p.name))
	}

	plans = slices.DeleteFunc(plans, func(p plan) bool { return len(p.strikes) == 0 || !chosen(o.Scenario, p.name) })
	if len(plans) == 0 {
		return nil, errors.New("these options leave no fault to inject; --list shows which scenario has which")
	}
	return plans, nil
}

// draw deals count faults from a shuffled deck that has each scenario's faults
// once, so none comes twice before all have come. Sabotage gets none: a run that
// is meant to fail says nothing about the service.
func draw(plans []plan, count int, dice *rand.Rand) {
	type card struct {
		plan  *plan
		fault fault
	}
	var deck []card
	for i := range plans {
		plans[i].strikes = nil
		for _, f := range plans[i].faults {
			if plans[i].mustBreak == "" {
				deck = append(deck, card{&plans[i], f})
			}
		}
	}
	for dealt := range count {
		if dealt%len(deck) == 0 {
			shuffle(deck, dice)
		}
		c := deck[dealt%len(deck)]
		c.plan.strikes = append(c.plan.strikes, c.fault)
	}
}

// A lane is some plans, by index, that run one after another and meanwhile keep
// some of the places that --parallel gives.
type lane struct {
	plans  []int
	places int64
}

// lanes keeps the replicated scenarios apart. Each has twice the work of another,
// and three at once would leave two cores no room for a timely recovery.
func lanes(plans []plan, parallel int) []lane {
	var replicated, plain []lane
	width, dealt := max(1, parallel/3), 0
	for i, p := range plans {
		if !p.mysql.replicated() {
			plain = append(plain, lane{plans: []int{i}, places: 1})
			continue
		}
		if dealt < width {
			replicated = append(replicated, lane{places: int64(min(2, parallel))})
		}
		next := &replicated[dealt%width]
		next.plans = append(next.plans, i)
		dealt++
	}
	return append(replicated, plain...)
}

func checkNames(o options) error {
	var scenarioNames, faultNames []string
	for _, s := range scenarios {
		scenarioNames = append(scenarioNames, s.name)
		faultNames = append(faultNames, namesOf(s.faults)...)
	}
	if err := among(scenarioNames, o.Scenario, "scenario"); err != nil {
		return err
	}
	return among(slices.Compact(slices.Sorted(slices.Values(faultNames))), o.Fault, "fault")
}

func among(known, given []string, kind string) error {
	for _, name := range given {
		if !slices.Contains(known, strings.TrimSpace(name)) {
			return fmt.Errorf("there is no %s %q; choose from %s", kind, name, strings.Join(known, ", "))
		}
	}
	return nil
}

// chosen reports whether name is wanted. Naming none wants all.
func chosen(wanted []string, name string) bool {
	return len(wanted) == 0 || slices.ContainsFunc(wanted, func(w string) bool { return strings.TrimSpace(w) == name })
}

func namesOf(faults []fault) []string {
	names := make([]string, len(faults))
	for i, f := range faults {
		names[i] = f.name
	}
	return names
}

// diceFor gives each purpose its own stream, so that one's use does not shift another's.
func diceFor(seed uint64, purpose string) *rand.Rand {
	stream := fnv.New64a()
	stream.Write([]byte(purpose))
	return rand.New(rand.NewPCG(seed, stream.Sum64())) //nolint:gosec // Repeatable on purpose.
}

func shuffle[T any](items []T, dice *rand.Rand) {
	dice.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
}
