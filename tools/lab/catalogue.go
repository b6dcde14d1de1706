package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// An experiment is one lesson.
type experiment struct {
	number   int
	name     string
	title    string
	lesson   string
	needs    needs
	mistakes []trial // each must do harm
	fixes    []trial // each must do none
}

// A trial is one run of an experiment's story.
type trial struct {
	what string
	run  func(*scene) finding
}

// A finding is what a trial measured once its story was over.
type finding struct {
	harm bool
	text string
}

func catalogue() []experiment {
	all := []experiment{
		checkThenInsert, lostUpdate, processMutex, unlockBeforeCommit, outsideTransaction,
		leaseExpires, plainDel, stuckHolder, failover, clockJump, pausedHolder, starvation, stampede,
		skippedEvent, manyAccounts,
	}
	for i := range all {
		all[i].number = i + 1
	}
	return all
}

// choose returns the experiments that were asked for, in that order and once each.
func choose(all []experiment, asked []string) ([]experiment, error) {
	words := strings.Fields(strings.ReplaceAll(strings.Join(asked, " "), ",", " "))
	if len(words) == 0 {
		return all, nil
	}
	var chosen []experiment
	for _, word := range words {
		i := slices.IndexFunc(all, func(e experiment) bool { return e.answersTo(word) })
		if i < 0 {
			names := make([]string, len(all))
			for i, e := range all {
				names[i] = e.name
			}
			return nil, fmt.Errorf("no experiment is called %q; give a number from 1 to %d, or one of %s",
				word, len(all), strings.Join(names, ", "))
		}
		if !slices.ContainsFunc(chosen, func(e experiment) bool { return e.name == all[i].name }) {
			chosen = append(chosen, all[i])
		}
	}
	return chosen, nil
}

func (e experiment) answersTo(word string) bool {
	if number, err := strconv.Atoi(word); err == nil {
		return number == e.number
	}
	return strings.EqualFold(strings.ReplaceAll(word, "_", "-"), e.name)
}
