// Package journal keeps what must outlive the process in one of the Collector's storage extensions:
// the module's records, and output that the next component has not taken.
package journal

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"go.opentelemetry.io/collector/extension/xextension/storage"

	"spansieve/collector/internal/guest"
)

// Store queues changes, and writes those of concurrent senders in one transaction. A change that
// could not be written stays queued.
type Store struct {
	client storage.Client

	// writing is held while the client is in use.
	writing sync.Mutex

	mu sync.Mutex
	// queued has the latest change of each key. Nil stands for a deletion.
	queued  map[string][]byte
	failure error
	outputs outputIndex
}

// NewStore takes over the client.
func NewStore(client storage.Client) *Store {
	return &Store{client: client, queued: map[string][]byte{}}
}

// Keys sort in the order in which records are made, which suits a B-tree.
func recordKey(key uint64) string { return fmt.Sprintf("record/%016x", key) }

// Queue adds the module's changes, which a Flush then writes together.
func (s *Store) Queue(changes guest.JournalChanges) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, record := range changes.Writes {
		s.queued[recordKey(record.Key)] = record.Bytes
	}
	for _, key := range changes.Deletes {
		s.queued[recordKey(key)] = nil
	}
}

// Flush returns nil once all that was queued before the call has been written.
func (s *Store) Flush() error {
	s.writing.Lock()
	defer s.writing.Unlock()
	operations := s.takeQueued()
	err := s.run(operations)
	// Deleting is what makes room on a full disk, so it must not fail along with the writes.
	if deletions := slices.IndexFunc(operations, isDeletion); err != nil && deletions > 0 && s.run(operations[deletions:]) == nil {
		operations = operations[:deletions]
		err = s.run(operations)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failure = err; err != nil {
		for _, operation := range operations {
			if _, superseded := s.queued[operation.Key]; !superseded {
				s.queued[operation.Key] = operation.Value
			}
		}
	}
	return err
}

// takeQueued puts deletions last, for a storage that has no transactions.
func (s *Store) takeQueued() []*storage.Operation {
	s.mu.Lock()
	defer s.mu.Unlock()
	operations := make([]*storage.Operation, 0, len(s.queued))
	for key, value := range s.queued {
		if value == nil {
			operations = append(operations, storage.DeleteOperation(key))
		} else {
			operations = append(operations, storage.SetOperation(key, value))
		}
	}
	clear(s.queued)
	slices.SortFunc(operations, func(a, b *storage.Operation) int {
		return cmp.Or(cmp.Compare(a.Type, b.Type), cmp.Compare(a.Key, b.Key))
	})
	return operations
}

func isDeletion(operation *storage.Operation) bool { return operation.Type == storage.Delete }

func (s *Store) run(operations []*storage.Operation) error {
	if len(operations) == 0 {
		return nil
	}
	return s.client.Batch(context.Background(), operations...)
}

// Failure is the error of the latest Flush.
func (s *Store) Failure() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.failure
}

// Read returns those of the module's records that exist.
func (s *Store) Read(keys []uint64) (records []guest.Record, err error) {
	names := make([]string, len(keys))
	for i, key := range keys {
		names[i] = recordKey(key)
	}
	values, err := s.read(names...)
	for i, value := range values {
		if value != nil {
			records = append(records, guest.Record{Key: keys[i], Bytes: value})
		}
	}
	return records, err
}

// read sees queued changes too.
func (s *Store) read(keys ...string) ([][]byte, error) {
	s.writing.Lock()
	defer s.writing.Unlock()
	operations := make([]*storage.Operation, len(keys))
	for i, key := range keys {
		operations[i] = storage.GetOperation(key)
	}
	if err := s.run(operations); err != nil {
		return nil, fmt.Errorf("cannot read the journal: %w", err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	values := make([][]byte, len(keys))
	for i, operation := range operations {
		var isQueued bool
		if values[i], isQueued = s.queued[operation.Key]; !isQueued {
			values[i] = operation.Value
		}
	}
	return values, nil
}

// Close lets go of the storage. It writes nothing.
func (s *Store) Close(ctx context.Context) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	return s.client.Close(ctx)
}
