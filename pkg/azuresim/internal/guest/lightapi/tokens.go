package lightapi

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/keyutil"
)

// TokenKeys sign and check the tokens of service accounts.
type TokenKeys struct {
	signer  crypto.Signer
	trusted []any
}

// ParseTokenKeys reads the PEM of --service-account-signing-key-file and of --service-account-key-file.
func ParseTokenKeys(signing, trusted []byte) (TokenKeys, error) {
	private, privateErr := keyutil.ParsePrivateKeyPEM(signing)
	public, publicErr := keyutil.ParsePublicKeysPEM(trusted)
	signer, ok := private.(crypto.Signer)
	if privateErr == nil && !ok {
		privateErr = fmt.Errorf("a key of type %T cannot sign tokens", private)
	}
	return TokenKeys{signer, public}, errors.Join(privateErr, publicErr)
}

// digestOf is what a token signs, so it holds for as long as its account exists.
func digestOf(account Object) []byte {
	digest := sha256.Sum256([]byte(account.GetUID()))
	return digest[:]
}

func (k TokenKeys) verify(account Object, signature []byte) bool {
	return slices.ContainsFunc(k.trusted, func(key any) bool {
		switch key := key.(type) {
		case *rsa.PublicKey:
			return rsa.VerifyPKCS1v15(key, crypto.SHA256, digestOf(account), signature) == nil
		case *ecdsa.PublicKey:
			return ecdsa.VerifyASN1(key, digestOf(account), signature)
		}
		return false
	})
}

func (s *Server) issueToken(q *request, account Object) (runtime.Object, error) {
	wish := empty(authenticationv1.SchemeGroupVersion.WithKind("TokenRequest")).(*authenticationv1.TokenRequest)
	if err := decode(q.body, wish); err != nil {
		return nil, err
	}
	signature, err := s.tokenKeys.signer.Sign(rand.Reader, digestOf(account), crypto.SHA256)
	wish.Status.Token = fmt.Sprintf("%s:%s:%x", account.GetNamespace(), account.GetName(), signature)
	return wish, err
}

func (s *Server) serviceAccount(token string) (user, bool) {
	parts := strings.SplitN(token, ":", 3)
	if len(parts) < 3 {
		return user{}, false
	}
	account := s.store.Get(accounts, parts[0], parts[1])
	signature, err := hex.DecodeString(parts[2])
	return authenticated(accountName(parts[0], parts[1]), "system:serviceaccounts", "system:serviceaccounts:"+parts[0]),
		account != nil && err == nil && s.tokenKeys.verify(account, signature)
}
