      # The config names the model. A run that needs none downloads nothing, and saves no cache.
      - name: Cache the similarity model
        uses: actions/cache@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        with:
          path: ~/.cache/huggingface/hub
          key: prefpolicy-model-${{ hashFiles('policy/config.yaml') }}
