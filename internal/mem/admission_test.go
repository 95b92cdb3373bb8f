package mem

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql/internal/diag"
)

// applicant is a query that has asked for memory.
type applicant struct {
	account *Account // once it has started
	err     error
	cancel  func()
}

func apply(t *testing.T, b *Budget, request Request) *applicant {
	ctx, cancel := context.WithCancel(t.Context())
	a := &applicant{cancel: cancel}
	go func() { a.account, a.err = b.Open(ctx, request) }()
	synctest.Wait()
	return a
}

func (a *applicant) end(t *testing.T) {
	require.NoError(t, a.account.Close())
	synctest.Wait()
}

func inBudget(t *testing.T, test func(*testing.T, *Budget)) {
	synctest.Test(t, func(t *testing.T) {
		b, err := NewBudget(256 * MiB)
		require.NoError(t, err)
		test(t, b)
	})
}

var smallQuery, sort = Request{Least: LeastWork, IsSmall: true}, Request{Least: 2 * LeastWork}

func TestOthersStartBesideAQueryThatTookAllItCould(t *testing.T) {
	inBudget(t, func(t *testing.T, b *Budget) {
		heavy := apply(t, b, Request{Least: 2 * LeastWork, Want: GiB})
		for heavy.account.TryReserve(MiB) { // it takes all
		}
		require.NotNil(t, apply(t, b, sort).account)
		third := apply(t, b, sort)
		require.Nil(t, third.account, "the rest is for small queries")
		require.NotNil(t, apply(t, b, smallQuery).account)
		require.NotNil(t, apply(t, b, smallQuery).account)
		require.Equal(t, b.capacity(), b.Used())
		heavy.end(t)
		require.NotNil(t, third.account)
	})
}

func TestSmallQueriesDoNotStarveALargeOne(t *testing.T) {
	inBudget(t, func(t *testing.T, b *Budget) {
		heavy := apply(t, b, Request{Least: 200 * MiB})
		giant := apply(t, b, Request{Least: b.capacity()})
		first := apply(t, b, smallQuery)
		require.NotNil(t, first.account, "the giant must wait anyway")
		heavy.end(t)
		second := apply(t, b, smallQuery)
		require.Nil(t, second.account)
		first.end(t)
		require.NotNil(t, giant.account)
		giant.end(t)
		require.NotNil(t, second.account)
	})
}

func TestAQueryThatGivesUpLeavesTheLine(t *testing.T) {
	inBudget(t, func(t *testing.T, b *Budget) {
		apply(t, b, Request{Least: 100 * MiB})
		giant, behind := apply(t, b, Request{Least: 200 * MiB}), apply(t, b, sort)
		require.Nil(t, behind.account)
		giant.cancel()
		synctest.Wait()
		require.ErrorIs(t, giant.err, context.Canceled)
		require.NotNil(t, behind.account)
		require.EqualValues(t, 116*MiB, b.Used())
	})
}

func TestAShrunkenBudgetRefusesThoseWhoWaitAndLetsParkedOnesFinish(t *testing.T) {
	inBudget(t, func(t *testing.T, b *Budget) {
		first := apply(t, b, Request{Least: 210 * MiB})
		parking := first.account.Park(false)
		require.EqualValues(t, 210*MiB/parkedShare, b.Used())
		second := apply(t, b, Request{Least: 200 * MiB})
		require.NoError(t, b.SetLimit(128*MiB))
		synctest.Wait()
		require.ErrorIs(t, second.err, diag.ErrBudget)
		require.NoError(t, parking.Resume(t.Context()))
		first.end(t)
		require.Zero(t, b.Used())
	})
}
