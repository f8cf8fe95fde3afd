package guest

import (
	"encoding/binary"
	"errors"
	"slices"
)

const (
	typeSection     = 1
	functionSection = 3
	globalSection   = 6
	codeSection     = 10
)

// rewrite returns a core module that does the same, and suits wazero better: see preempt.go and bounds.go.
// It needs a memory with slack.
func rewrite(module []byte) ([]byte, error) {
	const headerBytes = 8
	d := decoder{rest: module}
	out := slices.Grow(slices.Clone(d.take(headerBytes)), 2*len(module))
	var parametersByType, parametersByFunction []uint64
	var countdown []byte
	for len(d.rest) > 0 {
		id, body := d.byte(), d.sized()
		if d.err != nil {
			break
		}
		section := decoder{rest: body}
		switch id {
		case typeSection:
			for section.number(); len(section.rest) > 0; section.sized() /* the results */ {
				section.byte()
				parametersByType = append(parametersByType, uint64(len(section.sized())))
			}
		case functionSection:
			for section.number(); len(section.rest) > 0; {
				if index := section.number(); index < uint64(len(parametersByType)) {
					parametersByFunction = append(parametersByFunction, parametersByType[index])
				}
			}
		case globalSection:
			body, countdown = addCountdown(&section)
		case codeSection:
			if countdown == nil || section.number() != uint64(len(parametersByFunction)) {
				return nil, errors.New("the component's code is not spansieve's")
			}
			body = binary.AppendUvarint(make([]byte, 0, 2*len(body)), uint64(len(parametersByFunction)))
			for _, parameters := range parametersByFunction {
				original := decoder{rest: section.sized()}
				preemptible := decoder{rest: insertInLongLoops(&original, countdown)}
				body = appendSized(body, widenBoundsChecks(&preemptible, parameters))
				section.err = errors.Join(section.err, original.err, preemptible.err)
			}
		}
		if section.err != nil {
			return nil, section.err
		}
		out = appendSized(append(out, id), body)
	}
	return out, d.err
}
