package journal

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"
)

const (
	outputIndexKey = "output"
	outputVersion  = 1
	checksumBytes  = 4
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// outputIndex lists the stored output, since a storage need not be able to list its keys.
type outputIndex struct {
	Version int      `json:"version"`
	IDs     []uint64 `json:"ids"`
}

// Output is a request that the next component has yet to take. It is stored as its route, its
// payload, and a CRC-32C of both.
type Output struct {
	ID      uint64
	Route   uint8
	Payload []byte
}

func outputKey(id uint64) string { return fmt.Sprintf("output/%016x", id) }

// LoadOutput returns what an earlier run has left, and the number of records that were damaged. Call it
// before SaveOutput.
func (s *Store) LoadOutput() (outputs []Output, damaged int, err error) {
	values, err := s.read(outputIndexKey)
	if err != nil || values[0] == nil {
		return nil, 0, err
	}
	var index outputIndex
	err = json.Unmarshal(values[0], &index)
	if index.Version > outputVersion {
		return nil, 0, fmt.Errorf("the journal has version %d, and this release reads version %d: "+
			"run the release that wrote it", index.Version, outputVersion)
	} else if err != nil {
		return nil, 1, nil
	}
	s.outputs.IDs = slices.Clone(index.IDs)
	for _, id := range index.IDs {
		if values, err = s.read(outputKey(id)); err != nil {
			return nil, 0, err
		}
		record := values[0]
		end := len(record) - checksumBytes
		if end > 0 && crc32.Checksum(record[:end], castagnoli) == binary.LittleEndian.Uint32(record[end:]) {
			outputs = append(outputs, Output{id, record[0], slices.Clone(record[1:end])})
		} else {
			damaged++
			s.DeleteOutput(id)
		}
	}
	return outputs, damaged, nil
}

// SaveOutput queues a copy of the payload, and returns its id, which is not 0.
func (s *Store) SaveOutput(route uint8, payload []byte) (id uint64) {
	record := append(append(make([]byte, 0, 1+len(payload)+checksumBytes), route), payload...)
	record = binary.LittleEndian.AppendUint32(record, crc32.Checksum(record, castagnoli))
	s.mu.Lock()
	defer s.mu.Unlock()
	id = 1
	if len(s.outputs.IDs) > 0 {
		id += s.outputs.IDs[len(s.outputs.IDs)-1]
	}
	s.queued[outputKey(id)] = record
	s.queueOutputIndex(append(s.outputs.IDs, id))
	return id
}

// DeleteOutput queues the deletion of stored output.
func (s *Store) DeleteOutput(id uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queued[outputKey(id)] = nil
	s.queueOutputIndex(slices.DeleteFunc(s.outputs.IDs, func(own uint64) bool { return own == id }))
}

func (s *Store) queueOutputIndex(ids []uint64) {
	s.outputs = outputIndex{outputVersion, ids}
	s.queued[outputIndexKey], _ = json.Marshal(s.outputs) // Numbers always can be.
}
