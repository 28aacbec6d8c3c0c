package remote

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"tarn/storage"
)

func TestOnlyADeniedCopyShowsThatItsSourceIsChecked(t *testing.T) {
	folder, _ := storage.ParseLocation("s3://lake/t")
	for _, status := range []int{http.StatusForbidden, http.StatusNotFound, http.StatusBadRequest} {
		store := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }))
		defer store.Close()
		client, err := Connect(t.Context(), Credential{Identity: Identity{Cloud: AWS, Client: "id", Secret: "secret"}, Endpoints: Endpoints{Endpoint: store.URL}})
		if err != nil {
			t.Fatal(err)
		}
		err = client.checkCopies(t.Context(), Temporary{Folder: folder, AccessKeyID: "id", SecretKey: "secret"})
		if (err == nil) != (status == http.StatusForbidden) {
			t.Errorf("after the status %d: got %v", status, err)
		}
	}
}
