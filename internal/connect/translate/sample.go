package translate

import (
	"math"
	"math/rand/v2"

	"github.com/carbidesql/carbide/internal/column/types"
	pb "github.com/carbidesql/carbide/internal/connect/sparkpb"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

const (
	// roundingSlack is how far the sums of randomSplit's weights may pass 1.
	roundingSlack = 1e-6
	// mostRepeats bounds the fraction of a sample with replacement.
	mostRepeats = 500
)

// draw gives each row the number that Spark's samplers draw for it.
func draw(seed *int64) ast.Expr {
	return apply("rand", constant(valueOr(seed, rand.Int64()), types.Long))
}

func (t *Translator) sample(s *pb.Sample) ast.Relation {
	input, low, high := t.relation(s.GetInput()), s.GetLowerBound(), s.GetUpperBound()
	if most := 1 + roundingSlack; !(high-low >= 0) || !s.GetWithReplacement() && high-low > most {
		panic(sqlerr.InvalidFrameArgument.New("The fraction of a sample must be from 0 to 1, or more with replacement; %v is not.", high-low))
	}
	if s.GetDeterministicOrder() {
		input = t.inOneOrder(input)
	}
	if s.GetWithReplacement() {
		return resample(input, high-low, s.Seed)
	}
	// One draw is compared with both bounds, so that the parts of a split are disjoint and complete.
	bucket := apply("width_bucket", draw(s.Seed), constant(low, types.Double), constant(high, types.Double), constant(int64(1), types.Long))
	if low == 0 {
		return &ast.Filter{Input: input, Condition: apply("<", draw(s.Seed), constant(high, types.Double))}
	}
	return &ast.Filter{Input: input, Condition: apply("=", bucket, constant(int64(1), types.Long))}
}

// inOneOrder returns rows that come the same way in every run, as each part of a split needs them to.
func (t *Translator) inOneOrder(input ast.Relation) ast.Relation {
	sort := &ast.Sort{Input: input, Ordinals: true}
	for i, field := range t.analyze(input).Schema() {
		if field.Type.Orderable() {
			sort.Keys = append(sort.Keys, ascending(constant(int32(i+1), types.Int)))
		}
	}
	if sort.Keys != nil {
		input = sort
	}
	return &ast.Repartition{Input: input, Count: new(1), Coalesce: true}
}

// resample repeats each row a number of times that follows Poisson's distribution.
func resample(input ast.Relation, mean float64, seed *int64) ast.Relation {
	if mean > mostRepeats {
		panic(sqlerr.Unsupported.New("A sample with replacement takes a fraction of at most %d.", mostRepeats))
	}
	const drawn, copies = "__draw", "__copy"
	count, chance, cumulative := &ast.Case{}, math.Exp(-mean), 0.0
	for n := int32(0); count.Else == nil; n++ {
		if cumulative += chance; float64(n) > mean && chance < 1e-17 {
			count.Else = constant(n, types.Int)
		}
		count.When = append(count.When, apply("<", column(drawn), constant(cumulative, types.Double)))
		count.Then = append(count.Then, constant(n, types.Int))
		chance *= mean / float64(n+1)
	}
	repeated := project(project(input, &ast.Star{}, named(draw(seed), drawn)),
		&ast.Star{}, named(apply("explode", apply("array_repeat", constant(true, types.Boolean), count)), copies))
	return &ast.DropColumns{Input: repeated, Names: []string{drawn, copies}}
}

func (t *Translator) sampleBy(s *pb.StatSampleBy) ast.Relation {
	subject, fraction := t.expression(s.GetCol()), &ast.Case{Else: constant(0.0, types.Double)}
	for _, stratum := range s.GetFractions() {
		if share := stratum.GetFraction(); !(share >= 0 && share <= 1) {
			panic(sqlerr.InvalidFrameArgument.New("The fractions of sampleBy must be from 0 to 1; %v is not.", share))
		}
		fraction.When = append(fraction.When, apply("<=>", subject, literal(stratum.GetStratum())))
		fraction.Then = append(fraction.Then, constant(stratum.GetFraction(), types.Double))
	}
	if fraction.When == nil {
		return &ast.Filter{Input: t.relation(s.GetInput()), Condition: constant(false, types.Boolean)}
	}
	return &ast.Filter{Input: t.relation(s.GetInput()), Condition: apply("<", draw(s.Seed), fraction)}
}
