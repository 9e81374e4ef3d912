      - name: Restore the models
        id: restored
        uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        with:
          path: ~/.cache/huggingface/hub
          key: prefpolicy-models-
          restore-keys: prefpolicy-models-
